apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      note: a "quoted" ] and }
    labels:
      nvidia.com/cuda.driver-version.full: 550.90.07
      nvidia.com/gpu.count: '8'
      nvidia.com/gpu.deploy.device-plugin: 'true'
      nvidia.com/gpu.memory: '81559'
      nvidia.com/gpu.present: 'true'
      nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
    name: a
  status:
    allocatable:
      cpu: '63'
      ephemeral-storage: 1Ti
      nvidia.com/gpu: '8'
    capacity:
      cpu: '64'
      memory: 512Gi
      nvidia.com/gpu: '8'
    conditions:
    - status: 'True'
      type: Ready
- apiVersion: v1
  kind: Node
  metadata:
    labels:
      nvidia.com/gpu.deploy.device-plugin: 'true'
      nvidia.com/gpu.present: 'true'
    name: b
  status:
    allocatable:
      cpu: '63'
      ephemeral-storage: 1Ti
    capacity:
      cpu: '64'
      memory: 512Gi
    conditions:
    - status: 'True'
      type: Ready
- apiVersion: v1
  kind: Pod
  metadata:
    name: nvidia-driver-daemonset-x
    namespace: gpu
  spec:
    containers:
    - image: none
      name: main
    nodeName: b
  status:
    containerStatuses:
    - state:
        waiting:
          reason: CrashLoopBackOff
    phase: Running
- apiVersion: v1
  kind: Pod
  metadata:
    name: train
    namespace: gpu
  spec:
    containers:
    - image: none
      name: main
      resources:
        limits:
          nvidia.com/gpu: '2'
    nodeName: a
  status:
    containerStatuses:
    - ready: true
    phase: Running
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata:
    name: c-gpus
  spec:
    devices:
    - attributes:
        productName:
          string: NVIDIA A100
        type:
          string: gpu
      capacity:
        memory:
          value: 40Gi
      name: gpu-0
    driver: other
    nodeName: a
    pool:
      generation: 1
      name: a
      resourceSliceCount: 1
- kind: DaemonSet
  metadata:
    name: nvidia-driver-daemonset
  status:
    desiredNumberScheduled: 2
    numberReady: 1
kind: List
