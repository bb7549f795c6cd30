# AMD's GPUs during an attempt. A workload "uses" one by writing to its files in tree/.
# shellcheck disable=SC2016 # single-quoted text is for jq and the workloads
load helpers
load gpu-machine

GPUS='.cases[0].attempts[0].notes.telemetry.gpus'
CARDS=tree/sys/bus/pci/devices

# ROCm numbers these two cards against the order of the bus.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    need_no_real_gpu
    export SEATRIAL_SYSROOT=$PWD/tree
    unset ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES GPU_DEVICE_ORDINAL
    put tree/dev/kfd ""
    kfd_node 0 0 0
    for i in 0 1; do
        card tree $i 0x1002 amdgpu
        for pair in unique_id=a$i serial_number=69$i gpu_busy_percent=0 mem_info_vram_used=314572800 \
            ras/umc_err_count=$'ue: 0\nce: 5\nde: 0' ras/gfx_err_count=$'ue: 0\nce: 0' hwmon/hwmon3/freq1_input=2100000000 \
            hwmon/hwmon3/freq2_input=1300000000 hwmon/hwmon3/power1_input=140000000 hwmon/hwmon3/temp2_input=41000; do
            put "$CARDS/0000:1$i:00.0/${pair%%=*}" "${pair#*=}"
        done
        kfd_node $((2 - i)) 1216 $(((0x10 + i) << 8))
    done
}

# kfd_node NUMBER SIMDS LOCATION
kfd_node() {
    put "tree/sys/class/kfd/kfd/topology/nodes/$1/properties" \
        "$(printf 'cpu_cores_count 0\nsimd_count %d\nlocation_id %d\ndomain 0' "$2" "$3")"
}

# runs CODE TOP COMMAND
runs() {
    echo "$3" >script
    echo "{repeat: 1, $2 workloads: {w: {command: [sh, script], workdir: ., resources: {gpus: 1}}}}" >suite.yaml
    exits "$1" seatrial run suite.yaml -o run
}

@test "the card that ROCm calls 0 is watched, and its old errors do not count" {
    echo 3 >$CARDS/0000:11:00.0/gpu_busy_percent
    runs 0 "" "sleep 0.6; printf 'ue: 0\nce: 2\n' >new; mv new $CARDS/0000:11:00.0/ras/gfx_err_count"
    says "GPU 0 had corrected ECC errors (2 new)"
    holds "$GPUS"' | length == 1 and (.[0] | .uuid == "GPU-a1" and .serial == "691" and .use == "busy" and .mhz == 2100
        and .memory_mhz == 1300 and .watts == 140 and .celsius_most == 41 and (.memory_used / 314572800 - 1 | fabs) < 0.001
        and .ecc_uncorrected == 0 and .throttle_reasons == null)' run/result.json
    holds '.cases[0] | .attempts[0].notes.granted.gpu_uuids == ["GPU-a1"] and all(.flags[]; .kind != "gpu_unwatched")' run/result.json
}

@test "an uncorrected error during an attempt fails it" {
    ROCR_VISIBLE_DEVICES=GPU-a0 runs 1 "" "sleep 0.2; printf 'ue: 1\nce: 5\n' >new; mv new $CARDS/0000:10:00.0/ras/umc_err_count"
    says "uncorrected" "GPU-a0"
}

@test "every card is watched where the numbers are those of partitions" {
    kfd_node 3 152 $((0x10 << 8 | 1))
    runs 0 "" "sleep 0.2"
    holds "$GPUS | length == 2" run/result.json
}

@test "a card that shows nothing in sysfs is unwatched" {
    rm -r $CARDS/0000:11:00.0/{ras,gpu_busy_percent}
    runs 0 "" "sleep 0.2"
    says "nothing shows that it used its GPU: sysfs shows neither the load nor the errors of AMD GPU 0"
}

@test "a fleet of them is watched, and a check names the block that had uncorrected errors" {
    echo "{repeat: 1, fleet: true, workloads: {w: {command: 'sleep 0.2; echo rate 5', resources: {gpus: 1},
        metrics: {rate: {match: 'rate (.*)', min: 1}}}}}" >suite.yaml
    exits 0 seatrial run suite.yaml -o run
    never_says "were not watched"
    printf 'ue: 3\nce: 0\n' >$CARDS/0000:11:00.0/ras/gfx_err_count
    exits 1 seatrial check
    says "GPU 1 (0000:11:00.0): 3 uncorrected errors since the driver was loaded, in gfx (serial 691)"
}
