name: infiniband
description: InfiniBand through NVIDIA's Network Operator, by its shared RDMA plugin or by whole or virtual devices.
devices: [rdma/*, nvidia.com/hostdev*, nvidia.com/mlnxnics, "*/*rdma*", mellanox.com/*]
mounts:
  - {memory: 1Gi, target: /dev/shm}
