name: roce
description: RoCE through the Network Operator's shared RDMA plugin, on the host's network, which has its addresses.
devices: [rdma/*]
mounts:
  - {memory: 1Gi, target: /dev/shm}
pod:
  host_network: true
