name: tcpxo-multi
description: GPUDirect-TCPXO on GKE's A3 Mega, with the NICs moved into an unprivileged pod.
from: tcpxo

daemon_sets:
  device-injector: https://raw.githubusercontent.com/GoogleCloudPlatform/container-engine-accelerators/992db81257553607f1477945f1b3219632991829/nri_device_injector/nri-device-injector.yaml

env:
  NCCL_FASTRAK_LLCM_DEVICE_DIRECTORY: /dev/aperture_devices

pod:
  host_network: false
  privileged: false
  user: image
  annotations:
    networking.gke.io/default-interface: eth0
    networking.gke.io/interfaces: |
      [{"interfaceName": "eth0", "network": "default"},
       {"interfaceName": "eth1", "network": "vpc1"},
       {"interfaceName": "eth2", "network": "vpc2"},
       {"interfaceName": "eth3", "network": "vpc3"},
       {"interfaceName": "eth4", "network": "vpc4"},
       {"interfaceName": "eth5", "network": "vpc5"},
       {"interfaceName": "eth6", "network": "vpc6"},
       {"interfaceName": "eth7", "network": "vpc7"},
       {"interfaceName": "eth8", "network": "vpc8"}]
    devices.gke.io/container.tcpxo-daemon: |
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
      - path: /dev/dmabuf_import_helper
  patch:
    spec:
      initContainers:
        - name: tcpxo-daemon
          securityContext: {seccompProfile: null, capabilities: {add: [NET_ADMIN, NET_BIND_SERVICE]}}
          volumeMounts:
            - {name: host-sys, mountPath: /hostsysfs}
            - {name: host-proc-sys, mountPath: /hostprocsysfs}
      containers:
        - name: workload
          securityContext: {seccompProfile: null}
          volumeMounts:
            - {name: aperture-devices, mountPath: /dev/aperture_devices}
      volumes:
        - {name: host-sys, hostPath: {path: /sys}}
        - {name: host-proc-sys, hostPath: {path: /proc/sys}}
        - {name: aperture-devices, hostPath: {path: /dev/aperture_devices, type: Directory}}
