name: tcpx
description: GPUDirect-TCPX on GKE's A3 High, with the NICs moved into an unprivileged pod.
machine_type: a3-highgpu-8g
gpus: 8
nics: 4
mtu: 8244

installer: nccl-tcpx-installer
daemon_sets:
  nccl-tcpx-installer: https://raw.githubusercontent.com/GoogleCloudPlatform/container-engine-accelerators/992db81257553607f1477945f1b3219632991829/gpudirect-tcpx/nccl-tcpx-installer.yaml
  device-injector: https://raw.githubusercontent.com/GoogleCloudPlatform/container-engine-accelerators/992db81257553607f1477945f1b3219632991829/nri_device_injector/nri-device-injector.yaml

releases:
  v3.1.9: v2.0.12

# This installer leaves no profile on the node. The settings are Google's for plugin v3.1.9.
env:
  LD_LIBRARY_PATH: /usr/local/nvidia/lib64
  NCCL_ALGO: Ring,Tree
  NCCL_BUFFSIZE: 4194304
  NCCL_CROSS_NIC: 0
  NCCL_DYNAMIC_CHUNK_SIZE: 524288
  NCCL_GPUDIRECTTCPX_CTRL_DEV: eth0
  NCCL_GPUDIRECTTCPX_PROGRAM_FLOW_STEERING_WAIT_MICROS: 500000
  NCCL_GPUDIRECTTCPX_RX_BINDINGS: eth1:22-35,126-139;eth2:22-35,126-139;eth3:74-87,178-191;eth4:74-87,178-191
  NCCL_GPUDIRECTTCPX_SOCKET_IFNAME: eth1,eth2,eth3,eth4
  NCCL_GPUDIRECTTCPX_TX_BINDINGS: eth1:8-21,112-125;eth2:8-21,112-125;eth3:60-73,164-177;eth4:60-73,164-177
  NCCL_GPUDIRECTTCPX_UNIX_CLIENT_PREFIX: /run/tcpx
  NCCL_NET_GDR_LEVEL: PIX
  NCCL_NSOCKS_PERTHREAD: 4
  NCCL_P2P_NET_CHUNKSIZE: 524288
  NCCL_P2P_NVL_CHUNKSIZE: 1048576
  NCCL_P2P_PCI_CHUNKSIZE: 524288
  NCCL_P2P_PXN_LEVEL: 0
  NCCL_PROTO: Simple
  NCCL_SOCKET_IFNAME: eth0
  NCCL_SOCKET_NTHREADS: 1
mounts:
  - {source: /home/kubernetes/bin/nvidia, target: /usr/local/nvidia}
  - {memory: 1Gi, target: /dev/shm}
  - {memory: 16Mi, target: /run/tcpx} # the sidecar's sockets

pod:
  node_selector: {cloud.google.com/gke-accelerator: nvidia-h100-80gb}
  tolerations: [nvidia.com/gpu]
  user: image
  annotations:
    networking.gke.io/default-interface: eth0
    networking.gke.io/interfaces: |
      [{"interfaceName": "eth0", "network": "default"},
       {"interfaceName": "eth1", "network": "vpc1"},
       {"interfaceName": "eth2", "network": "vpc2"},
       {"interfaceName": "eth3", "network": "vpc3"},
       {"interfaceName": "eth4", "network": "vpc4"}]
    devices.gke.io/container.tcpx-daemon: |
      - path: /dev/nvidia0
      - path: /dev/nvidia1
      - path: /dev/nvidia2
      - path: /dev/nvidia3
      - path: /dev/nvidia4
      - path: /dev/nvidia5
      - path: /dev/nvidia6
      - path: /dev/nvidia7
      - path: /dev/nvidiactl
      - path: /dev/nvidia-uvm
  sidecars:
    tcpx-daemon:
      image: us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpx/tcpgpudmarxd-dev:v2.0.12
      command: [/tcpgpudmarxd/build/app/tcpgpudmarxd]
      args: [--gpu_nic_preset, a3vm, --gpu_shmem_type, fd, --uds_path, /run/tcpx,
             --setup_param, '\"--verbose 128 2 0 \"']
      env: {LD_LIBRARY_PATH: /usr/local/nvidia/lib64}
      ready: [/bin/sh, -c, 'ls /run/tcpx/*']
  patch:
    spec:
      initContainers:
        - name: tcpx-daemon
          securityContext: {seccompProfile: null, capabilities: {add: [NET_ADMIN]}}
          volumeMounts:
            - {name: host-sys, mountPath: /hostsysfs}
            - {name: host-proc-sys, mountPath: /hostprocsysfs}
      containers:
        - name: workload
          securityContext: {seccompProfile: null, capabilities: {add: [IPC_LOCK]}}
      volumes:
        - {name: host-sys, hostPath: {path: /sys}}
        - {name: host-proc-sys, hostPath: {path: /proc/sys}}
