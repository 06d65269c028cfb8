version: 4
switches: [{name: shop}, {name: cloud}]
links: [{from: shop, to: cloud, delay: 10ms, bandwidth: 100Mbps, fee: 0.09/GB}]
hosts:
  - {name: vm, switch: cloud, cpu: 4000MIPS, cores: 4, memory: 8GB, power: {idle: 10W, max: 50W}}
applications:
  - name: cam
    sla: 200ms
    sources: [{name: camera, switch: shop, rate: 10/s, event_size: 10kB}]
    operators:
      - {name: detect, work: 10MI, memory: 1MB, replicas: [1, 2], batch: {count: [1, 4], within: 50ms, work: 5MI}}
      - {name: alarm, work: 1MI, memory: 1MB, pin: vm}
      - {name: count, work: 1MI, memory: 1MB, pin: vm, sla: 5s}
    streams: [{from: camera, to: detect}, {from: detect, to: alarm}, {from: detect, to: count}]
