# seatrial run acceptance -e ssh --nodes 'gpu[01-64]' --level quick
# docs/acceptance.md explains each stage, and docs/expected.md the floors that the figures must reach.
name: acceptance
description: Names the nodes, parts, links and racks of a cluster that fall short.
engine: {type: kubernetes, parallel: 10000}
fleet: {skip_repeats: true, share_of_pairs: 55%}
hardware: true
nodes: all

level: standard
levels:
  quick:
    runs: 1
    rounds: 2
    without: [host-memory]
    timeout: 5m
    values: {products: 2s, brief: 2s, patterns: 2s, burn: 15s, each_nic: 500ms, iterations: 10}
  standard:
    runs: 3
    timeout: 15m
    values: {products: 10s, brief: 5s, patterns: 1m, burn: 7m, each_nic: 1s, iterations: 20}
  long:
    runs: 5
    timeout: 3h
    values: {products: 1m, brief: 30s, patterns: 20m, burn: 2h, each_nic: 5s, iterations: 200}

# GPU nodes are often tainted, so a pod that asks for no GPU needs these tolerations to run on them.
x-no-gpu: &no-gpu {tolerations: [nvidia.com/gpu, amd.com/gpu]}
# A path through more switches may take twice as long, so a latency may be up to 150% above that of its peers.
x-latency: &latency {better: lower, optional: true, effect: 150%}

workloads:
  # Stage 2 tests each GPU, and the CPUs of its host. If no node has a GPU, matmul and memory run on the CPUs.
  matmul:
    builtin: matmul
    each_gpu: auto
    args: [--device, "{{device}}", --precision, "fp64,fp32", --duration, "{{products}}"]
    overhead: 5s
    metrics: {fp64: {}, fp32: {}}
  memory:
    builtin: memory
    each_gpu: auto
    args: [--device, "{{device}}", --duration, "{{brief}}"]
    overhead: 4s
    metrics: {triad: {}}
  patterns:
    builtin: patterns
    only_with: gpus
    each_gpu: together
    args: [--device, "{{device}}", --duration, "{{patterns}}"]
    repeat: 1
    overhead: 4s
    metrics: {coverage: {}}
  burn:
    builtin: matmul
    only_with: gpus
    each_gpu: together
    args: [--device, "{{device}}", --precision, "bf16|fp16", --duration, "{{burn}}", --max-fall, 15%, --pulse, --overlap]
    sustained: true
    repeat: 1
    overhead: 7s
    metrics:
      bf16: &tensor {optional: true, effect: 15%}
      fp16: *tensor
      overlap: *tensor
  host:
    builtin: matmul
    only_with: gpus
    args: [--device, cpu, --precision, fp64, --duration, "{{brief}}"]
    pod: *no-gpu
    metrics: {fp64: &by-peers {optional: true, effect: 25%}}
  host-memory:
    builtin: memory
    only_with: gpus
    args: [--device, cpu, --duration, "{{brief}}"]
    pod: *no-gpu
    metrics: {triad: *by-peers}

  # Stage 3 tests the links within a node: from the host to each GPU, and between the GPUs.
  copies:
    builtin: copies
    only_with: gpus
    resources: {gpus: all}
    args: [--device, auto, --duration, "{{brief}}"]
    overhead: 6s
    metrics: {to_device: {}, from_device: {}, gpu_to_gpu: {optional: true}}
  nvlink:
    builtin: collective
    only_with: several-gpus
    each_gpu: together
    launcher: torchrun
    args: [--device, "{{device}}", --op, all_reduce, --per-rank, 256M, -n, "{{iterations}}"]
    mounts: &shm [{memory: 1Gi, target: /dev/shm}]
    overhead: 9s
    metrics: {busbw: {optional: true}}

  # Stage 4 tests each NIC in loopback, and then with the matching NIC of another node, which is called a rail.
  nics: &rdma
    builtin: rdma
    only_with: rdma
    resources: {rdma: auto}
    args: [--duration, "{{each_nic}}"]
    pod: *no-gpu
    repeat: 1
    overhead: 10s
    metrics: {write_bw: {optional: true}, write_latency: *latency}
  rails:
    <<: *rdma
    span: {nodes: 2, rounds: 1}
    overhead: 15s

  # Stage 5 tests the network between nodes. It uses an all-gather, because on two nodes an all-reduce sends the data
  # across only once, and so overstates the bandwidth.
  pairs: &collective
    builtin: collective
    only_with: several-nodes
    span: 2
    each_gpu: auto
    resources: {rdma: auto}
    args: [--device, "{{device}}", --op, all_gather, --per-rank, 64M, --latency, -n, "{{iterations}}"]
    mounts: *shm
    overhead: 12s
    metrics: {busbw: {}, latency: *latency}
  racks:
    <<: *collective
    span: {by: topology}
  all:
    <<: *collective
    span: all
