# yaml-language-server: $schema=../../placement/scenario/scenario.schema.json
version: 4
description: Forty cameras at the eight gates of a port. Which hosts must be bought?
electricity: 0.30/kWh

switches:
  - {name: office}
  - {name: cloud}
  - {each: &yards [north, south], name: $each}
  - {each: &gates [north1, north2, north3, north4, south1, south2, south3, south4], name: $each}

# A cost for each bit keeps the video near its camera, where the hosts cost the same.
links:
  - {each: [1, 2, 3, 4], from: north$each, to: north, delay: 1ms, bandwidth: 100Mbps, energy: 20nJ/bit}
  - {each: [1, 2, 3, 4], from: south$each, to: south, delay: 1ms, bandwidth: 100Mbps, energy: 20nJ/bit}
  - {each: *yards, from: $each, to: office, delay: 3ms, bandwidth: 150Mbps, energy: 20nJ/bit}
  - {from: north, to: south, delay: 4ms, bandwidth: 100Mbps, energy: 20nJ/bit}
  - {from: office, to: cloud, delay: 18ms, bandwidth: 200Mbps, energy: 20nJ/bit}

# The hosts on offer. Only those that get an operator are paid for.
hosts:
  - {each: *gates, name: $each-box, switch: $each, kind: box, price: 0.02/h,
     cpu: 8000MIPS, cores: 4, memory: 8GB, power: {idle: 5W, max: 18W}}
  - {each: *yards, name: $each-cabinet, switch: $each, kind: cabinet, price: 0.07/h,
     cpu: 24000MIPS, cores: 8, memory: 32GB, power: {idle: 22W, max: 80W}}
  - {each: [office, cloud], name: $each-server, switch: $each, kind: server, price: 0.2/h,
     cpu: 64000MIPS, cores: 16, memory: 64GB, power: {idle: 70W, max: 260W}}
  - {name: console, switch: office, kind: box,
     cpu: 8000MIPS, cores: 4, memory: 8GB, power: {idle: 5W, max: 18W}}

applications:
  # At each gate, one camera reads number plates, and a barrier waits for it.
  - &camera
    each: *gates
    name: $each-plates
    sla: 150ms
    percentile: 99
    sources:
      - {name: camera, switch: $each, rate: 10/s, event_size: 80kB, arrivals: periodic}
    operators:
      - &decode {name: decode, work: 12ms on box, memory: 150MB, size_ratio: 1.5}
      - {name: read, work: 45ms on box, memory: 400MB, size_ratio: 0.02, spread: 0.25}
      - &report {name: report, work: 1ms on box, memory: 50MB, pin: console}
  # Four more watch the gate, and share one model. The plan chooses its replicas and batches.
  - &watch
    <<: *camera
    name: $each-entry
    sla: 400ms
    percentile: 95
    operators:
      - *decode
      - {name: detect, shared: $each-model, work: 12ms on box, memory: 400MB, size_ratio: 0.02, spread: 0.25,
         replicas: auto, batch: {count: [1, 4, 8], within: [0s, 100ms], work: 33ms on box}}
      - *report
  - {<<: *watch, name: $each-exit}
  - {<<: *watch, name: $each-fence}
  - {<<: *watch, name: $each-road}
