name: tcpxo
description: GPUDirect-TCPXO on GKE's A3 Mega, with privileged containers on the node's network.
machine_type: a3-megagpu-8g
gpus: 8
nics: 8
mtu: 8244

installer: nccl-tcpxo-installer
daemon_sets:
  nccl-tcpxo-installer: https://raw.githubusercontent.com/GoogleCloudPlatform/container-engine-accelerators/992db81257553607f1477945f1b3219632991829/gpudirect-tcpxo/nccl-tcpxo-installer.yaml

# Each version of the installer's plugin works with one version of the sidecar.
releases:
  v1.0.15: v1.0.21
  v1.0.14: v1.0.20
  v1.0.12: {sidecar: v1.0.18, args: [--num_nics=8]}
  v1.0.11: {sidecar: v1.0.17, args: &early [--num_nics=8, --uid=, --alsologtostderr]}
  v1.0.9-1: {sidecar: v1.0.15, args: *early}
  v1.0.8-1: {sidecar: v1.0.14, args: *early}
  v1.0.7: {sidecar: v1.0.13_1, args: *early}
  v1.0.6: {sidecar: v1.0.12, args: *early}
  v1.0.5: {sidecar: v1.0.11, args: *early}
  v1.0.4: {sidecar: v1.0.10, args: *early}
  v1.0.2: {sidecar: v1.0.8, args: *early}

# NCCL's settings change with each release, so they are read from the node.
profile: /usr/local/nvidia/lib64/nccl-env-profile.sh
env:
  LD_LIBRARY_PATH: /usr/local/nvidia/lib64
  NCCL_LIB_DIR: /usr/local/nvidia/lib64
mounts:
  - {source: /home/kubernetes/bin/nvidia, target: /usr/local/nvidia}
  - {memory: 1Gi, target: /dev/shm}

pod:
  node_selector: {cloud.google.com/gke-accelerator: nvidia-h100-mega-80gb}
  tolerations: [nvidia.com/gpu]
  host_network: true
  privileged: true
  sidecars:
    tcpxo-daemon:
      image: us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpxo/tcpgpudmarxd-dev:v1.0.21
      command:
        - /bin/sh
        - -c
        - chmod 755 "$0" && exec "$0" --num_hops=2 "$@"
        - /fts/entrypoint_rxdm_container.sh
      env:
        LD_LIBRARY_PATH: /usr/local/nvidia/lib64
        HEALTH_CHECK_LOG_FILE: /run/health-check
      ready: [cat, /run/health-check]
