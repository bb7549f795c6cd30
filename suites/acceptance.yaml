# Peers cannot show that a whole fleet is slow, so state what was promised:
#   seatrial run acceptance -e kubernetes --min matmul.fp64=400000 --min pairs.busbw=150
# On GPUs, the collectives need an image with NCCL: --builtin-image. See docs/acceptance.md.
name: acceptance
description: Names the nodes, links and racks of a cluster that fall short.
engine: {type: kubernetes, parallel: 256}
fleet: true
nodes: all
repeat: 3
timeout: 10m
workloads:
  matmul:
    builtin: matmul
    each_gpu: auto
    args: [--device, "{{device}}", --precision, "fp64,fp32", --duration, 10s]
    metrics: {fp64: {}, fp32: {}}
  memory:
    builtin: memory
    each_gpu: auto
    args: [--device, "{{device}}", --duration, 5s]
    metrics: {triad: {}}
  pairs: &collective
    builtin: collective
    span: 2
    each_gpu: auto
    args: [--device, "{{device}}", --op, all_reduce, -b, 1G, -e, 1G, -n, 10]
    mounts: [{memory: 1Gi, target: /dev/shm}]
    metrics: {busbw: {}}
  racks:
    <<: *collective
    span: {by: topology}
  all:
    <<: *collective
    span: all
