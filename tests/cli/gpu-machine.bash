# Makes the /proc, /sys and /dev of machines with GPUs, for SEATRIAL_SYSROOT.

put() { mkdir -p "${1%/*}" && echo "$2" >"$1"; }

uuid_of() { printf 'GPU-%08d-0000-0000-0000-000000000000' "$1"; }

# card TREE NUMBER VENDOR DRIVER
card() {
    local dir=$1/sys/bus/pci/devices/0000:1$2:00.0
    put "$dir/class" 0x030200
    put "$dir/vendor" "$3"
    ln -s "../../drivers/$4" "$dir/driver"
}

# nvidia_machine TREE COUNT: COUNT cards, as the driver lists them.
nvidia_machine() {
    local i
    for ((i = 0; i < $2; i++)); do
        card "$1" $i 0x10de nvidia
        put "$1/proc/driver/nvidia/gpus/0000:1$i:00.0/information" \
            "$(printf 'Model: \t\t NVIDIA H100\nGPU UUID: \t %s\nDevice Minor: \t %d' "$(uuid_of $i)" $i)"
        put "$1/dev/nvidia$i" ""
    done
}

amd_machine() {
    card "$1" 0 0x1002 amdgpu
    put "$1/dev/kfd" ""
}

# Without this, the driver of a machine that really has GPUs would answer for those of the tree.
need_no_real_gpu() { [[ $(seatrial check-nvml | jq .absent) == true ]] || skip "this machine has NVIDIA's library"; }
