name: efa
description: AWS's Elastic Fabric Adapter on EKS. For NCCL, the image must have libfabric and aws-ofi-nccl.
devices: [vpc.amazonaws.com/efa]
env:
  FI_PROVIDER: efa
mounts:
  - {memory: 1Gi, target: /dev/shm}
