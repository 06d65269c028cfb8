# Three shops share one detector, which runs on a GPU. Give the hosts the names of your Nodes.
version: 4
switches: [{name: office}, {each: [1, 2, 3], name: shop$each}]
links: [{each: [1, 2, 3], from: shop$each, to: office, delay: 5ms, bandwidth: 50Mbps}]
hosts:
  - {name: box, switch: office, cpu: 8000MIPS, cores: 4, memory: 8GB, power: {idle: 5W, max: 20W}}
  - each: [1, 2]
    name: server$each
    switch: office
    cpu: 16000MIPS
    cores: 8
    memory: 32GB
    power: {idle: 60W, max: 200W}
    accelerators: [{kind: t4, memory: 16GB, power: {idle: 10W, max: 70W}}]
applications:
  - each: [1, 2, 3]
    name: shop$each
    sla: 150ms
    sources: [{name: cameras, switch: shop$each, rate: 80/s, event_size: 10kB}]
    operators:
      - {name: decode, work: 5MI, memory: 200MB}
      - name: detect
        shared: detector
        work: 1ms on t4
        memory: 2GB
        replicas: auto
        batch: {count: [1, 16], within: [0s, 20ms], work: 10ms on t4}
