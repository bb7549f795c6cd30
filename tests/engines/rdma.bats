#!/usr/bin/env bats
# resources.rdma in real containers. The devices are made up: they are /dev/null under other names.
load helpers
load made-up-dev

IMAGE=$REGISTRY/rdma/busybox:1

setup_file() {
    in_box || return 0
    cd "$BATS_FILE_TMPDIR" || return
    mkdir -p root/{bin,etc,tmp}
    cp /bin/busybox root/bin/
    for applet in sh grep readlink; do ln -s busybox "root/bin/$applet"; done
    tar -C root -c . | podman import -q -c 'ENV PATH=/bin' - "$IMAGE"
    podman push -q "$IMAGE"
}

# suite WISH
suite() {
    cat >suite.yaml <<END
repeat: 1
workloads:
  w:
    image: $IMAGE
    resources: {rdma: $1}
    command: |
      for device in /dev/infiniband/*; do [ -c \$device ] && : <>\$device && echo has \$device; done
      echo locks \$(ulimit -l) in \$(readlink /proc/self/ns/net)
      echo IPC_LOCK \$((0x\$(grep CapEff /proc/self/status | grep -o '....\$') >> 14 & 1))
END
}

@test "a container gets the devices, locked memory, and for RoCE the host's network" {
    mkdir -p node/{dev/infiniband,sys/class/infiniband/mlx5_0/ports/1}
    for device in uverbs0 uverbs1 rdma_cm umad0; do mknod -m 666 node/dev/infiniband/$device c 1 3; done
    echo Ethernet >node/sys/class/infiniband/mlx5_0/ports/1/link_layer
    apptainer_with_devices "$PWD/node/dev/infiniband"
    suite true
    ulimit -Sl 16
    for engine in podman docker apptainer; do
        SEATRIAL_SYSROOT=$PWD/node exits 0 seatrial run suite.yaml -e $engine -o $engine
        run cat $engine/attempts/w/1/output.log
        says "has /dev/infiniband/"{rdma_cm,uverbs0,uverbs1} "in $(readlink /proc/self/ns/net)"
        [[ $output =~ locks\ (unlimited|$(ulimit -Hl))\  ]]
        [[ $engine == apptainer ]] || { says "IPC_LOCK 1" && never_says umad0; }
    done
}

@test "without devices, auto changes nothing and true is not judged" {
    mkdir node
    export SEATRIAL_SYSROOT=$PWD/node
    for engine in podman docker apptainer; do
        suite auto
        exits 0 seatrial run suite.yaml -e $engine --dry-run
        never_says "-B /dev/infiniband"
        never_says --device
        never_says --cap-add
        suite true
        exits 3 seatrial run suite.yaml -e $engine -o $engine
        says "it asks for RDMA, and can use no device"
    done
}
