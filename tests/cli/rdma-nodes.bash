# Made-up RDMA ports, for the stand-in perftest. Each node is a tree NODE/ with its description NODE.ini.

# nic NODE DEVICE ADDRESS [FILE=TEXT]...: an active 400 Gb/s InfiniBand port. FILE starts at the device's folder.
nic() {
    local device=$1/sys/class/infiniband/$2 verbs=$1/sys/class/infiniband_verbs/uverbs-$2 item
    mkdir -p "$device"/ports/1/{gids,pkeys,gid_attrs/types} "$verbs" "$1/dev/infiniband" "$1/sys/bus/pci/devices/$3"
    ln -s "../../../bus/pci/devices/$3" "$device/device"
    echo "$2" >"$verbs/ibdev"
    : >"$1/dev/infiniband/uverbs-$2"
    : >>"$1.ini"
    for item in board_id=MT_838 "node_guid=guid-$1-$2" 'ports/1/state=4: ACTIVE' 'ports/1/phys_state=5: LinkUp' \
        'ports/1/rate=400 Gb/sec (4X NDR)' ports/1/link_layer=InfiniBand \
        ports/1/gids/0=fe80:0000:0000:0000:0000:0000:0000:0001 "${@:4}"; do
        echo "${item#*=}" >"$device/${item%%=*}"
    done
}

# roce NODE DEVICE ADDRESS [FILE=TEXT]...: a 100 Gb/s Ethernet port, with the four GIDs that mlx5 makes.
roce() {
    local link_local=fe80:0000:0000:0000:0000:0000:0000:0001 ipv4=0000:0000:0000:0000:0000:ffff:c000:0208
    nic "${@:1:3}" board_id=MT_359 ports/1/link_layer=Ethernet 'ports/1/rate=100 Gb/sec (2X HDR)' \
        ports/1/gids/1=$link_local ports/1/gids/{2,3}=$ipv4 ports/1/gid_attrs/types/{0,2}='IB/RoCE v1' \
        ports/1/gid_attrs/types/{1,3}='RoCE v2' "${@:4}"
}

# on NODE ARGUMENT...: the builtin on that node.
on() {
    PATH=$BUILD/stand-ins/perftest:$PATH SEATRIAL_SYSROOT=$PWD/$1 STAND_IN_NODE=$PWD/$1.ini SEATRIAL_TELL_FAULTS=1 \
        seatrial-workload rdma --threads 4 "${@:2}"
}

# between NODE NODE ARGUMENT...: as two ranks. The second's output and exit code go to second.log and second.status.
between() {
    local port status=0
    port=$(python3 -ISc 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
    export WORLD_SIZE=2 MASTER_ADDR=127.0.0.1 MASTER_PORT=$port
    { RANK=1 on "$2" "${@:3}" &>second.log && echo 0 || echo $?; } >second.status &
    RANK=0 on "$1" "${@:3}" || status=$?
    wait $!
    return "$status"
}
