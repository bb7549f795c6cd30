name: rdma
description: GPUDirect RDMA on GKE's A3 Ultra, with the NICs moved into an unprivileged pod. It has no sidecar.
machine_type: a3-ultragpu-8g
gpus: 8
nics: 1
rdma_nics: 8
mtu: 8896

installer: nccl-rdma-installer
daemon_sets:
  nccl-rdma-installer: https://raw.githubusercontent.com/GoogleCloudPlatform/container-engine-accelerators/992db81257553607f1477945f1b3219632991829/gpudirect-rdma/nccl-rdma-installer.yaml

profile: /usr/local/gib/scripts/set_nccl_env.sh
env:
  LD_LIBRARY_PATH: /usr/local/nvidia/lib64
mounts:
  - {source: /home/kubernetes/bin/nvidia, target: /usr/local/nvidia}
  - {source: /home/kubernetes/bin/gib, target: /usr/local/gib}
  - {memory: 250Gi, target: /dev/shm}

pod:
  node_selector: {cloud.google.com/gke-accelerator: nvidia-h200-141gb}
  tolerations: [nvidia.com/gpu]
  user: image
  annotations:
    networking.gke.io/default-interface: eth0
    networking.gke.io/interfaces: |
      [{"interfaceName": "eth0", "network": "default"},
       {"interfaceName": "eth2", "network": "rdma-0"},
       {"interfaceName": "eth3", "network": "rdma-1"},
       {"interfaceName": "eth4", "network": "rdma-2"},
       {"interfaceName": "eth5", "network": "rdma-3"},
       {"interfaceName": "eth6", "network": "rdma-4"},
       {"interfaceName": "eth7", "network": "rdma-5"},
       {"interfaceName": "eth8", "network": "rdma-6"},
       {"interfaceName": "eth9", "network": "rdma-7"}]
  patch:
    spec:
      containers:
        - name: workload
          securityContext: {seccompProfile: null}
