#!/usr/bin/env bats
# resources.rdma under real Slurm, with a made-up device.
load helpers
load ../engines/made-up-dev

@test "a job does not keep the login's low limit on locked memory, and its container gets the node's devices" {
    mkdir -p image/{bin,dev,etc,proc,sys,tmp,var/tmp} node/dev/infiniband
    cp /bin/busybox image/bin/sh
    mknod -m 666 node/dev/infiniband/uverbs0 c 1 3
    apptainer_with_devices "$PWD/node/dev/infiniband"
    suite <<'END'
plain: {command: ulimit -l}
bare: {command: ulimit -l, resources: {rdma: auto}}
boxed: {image: ./image, command: 'echo /dev/infiniband/* $(ulimit -l)', resources: {rdma: true}}
END
    ulimit -Sl 16
    SEATRIAL_SYSROOT=$PWD/node runs_with 0
    [[ $(output_of plain/1) == 16 && $(output_of bare/1) =~ ^(unlimited|[0-9]{4,})$ ]]
    [[ $(output_of boxed/1) == *"/dev/infiniband/uverbs0 $(output_of bare/1)" ]]
}
