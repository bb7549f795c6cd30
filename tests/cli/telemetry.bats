# Telemetry, end to end. A workload "uses" a GPU or burns energy by writing to the stand-in or to tree/.
# shellcheck disable=SC2016 # single-quoted text is for jq and the workloads
load helpers
load telemetry-machine

NOTE='.cases[0].attempts[0].notes.telemetry'

# script: saves its input as the workload's command, which runs in the test's directory.
script() { cat >script; }
COMMAND='command: [sh, script], workdir: .'

@test "the real machine's counters stand beside an attempt, and a brief one has none" {
    unset SEATRIAL_SYSROOT
    exits 0 seatrial run --runs 1 --json -o run -- sleep 0.3
    holds "$NOTE"' | .seconds >= 0.3 and .cpus < 0.5 and .machine_cpus_total > 0.5 and .memory_available > 1e6'
    holds "$NOTE"' | has("gpus") or has("timeline") | not'
    exits 0 seatrial run --runs 5 --json -o brief -- true
    holds '[.cases[0].attempts[] | select(.metrics.wall_time < 0.02) | .notes.telemetry] | index(null) != null'
}

@test "a missing sensor is null, and telemetry can be switched off" {
    suite "" "command: sleep 0.2"
    runs 0 --json
    holds "$NOTE"' | [.machine_cpus, .steal, .cpu_mhz, .pressure_io, .cpu_joules] == [null, null, null, null, null]'
    holds '.score_per_watt == null and .cases[0].power == null'
    suite "telemetry: false" "command: sleep 0.2"
    exits 0 seatrial run suite.yaml -o off --json
    holds "$NOTE == null"
}

@test "energy is counted across a wrap, and gives a score per watt" {
    local zone=sys/class/powercap/intel-rapl:0
    put $zone/name package-0
    put $zone/max_energy_range_uj 100000000
    put $zone/energy_uj 90000000
    put $zone:0/name core
    put $zone:0/energy_uj 1
    for cpu in $(seq 0 "$(nproc --all)"); do put "sys/devices/system/cpu/cpu$cpu/cpufreq/scaling_cur_freq" 2400000; done
    script <<END
echo 20000000 >tree/$zone/energy_uj; echo 9000000 >tree/$zone:0/energy_uj; sleep 0.2; echo rate 600
END
    suite "" "$COMMAND, metrics: {rate: {match: 'rate (.*)', reference: 300}}"
    runs 0
    says "power:" "W (CPU)" "per watt"
    conforms result run/result.json
    holds "$NOTE"' | .cpu_joules == 30 and .cpu_mhz == 2400' run/result.json
    holds "(30 / $NOTE.seconds) as \$watts"' | [.score_per_watt * $watts / 2, .cases[0].power.per_watt.rate * $watts / 600]
        | all(. > 0.999 and . < 1.001)' run/result.json
}

@test "steal and other load are flagged, and leave the verdict alone" {
    put proc/stat "cpu  0 0 0 0 0 0 0 0 0 0"
    script <<<'sleep 1.1; echo "cpu  9000 0 0 0 0 0 0 1000 0 0" >tree/proc/stat'
    suite "" "$COMMAND"
    runs 0
    says "w: in 1 of 1 run, the hypervisor took 10% of the CPU time" "other processes kept"
    holds '[.cases[0].flags[].kind] | contains(["steal", "other_load"])' run/result.json
}

@test "a GPU's load, power, slowdown and new errors are recorded and flagged" {
    echo 1/ecc_errors/volatile/dram_correctable=40 >state
    script <<END
printf '1/%s\n' 'utilization/gpu_util=90 %' 'temperature/gpu_temp=88 C' \
    clocks_event_reasons/clocks_event_reason_hw_thermal_slowdown=Active >>state
sleep 1.7; echo 1/ecc_errors/volatile/dram_correctable=42 >>state
END
    suite "" "$COMMAND, resources: {gpus: 1}"
    CUDA_VISIBLE_DEVICES=1,0 runs 0
    says "GPU 1 was slowed down (hardware_thermal)" "GPU 1 had corrected ECC errors (2 new)"
    holds "$NOTE"'.gpus | length == 1 and (.[0] | .index == 1 and .use == "busy" and .utilisation > 0.4
        and .mhz == 1410 and .watts > 55 and .watts < 65 and .celsius_most == 88 and .ecc_uncorrected == 0)' run/result.json
}

@test "the copy that leaves its GPU untouched fails, and one that only holds memory does not" {
    script <<<'[ "$1" = 1 ] || echo "0/fb_memory_usage/used=500 MiB" >>state; sleep 3'
    suite "" "command: [sh, script, '{{copy}}'], workdir: ., each_gpu: together, metrics: {wall_time: {reference: 1}}"
    runs 1
    says "copy 1: its GPU stayed idle" "it fell back to the CPU"
    holds '.score == null and [.cases[0].attempts[] | .outcome, .notes.telemetry.gpus[].use] == ["ok", "idle", "failed", "unused"]' run/result.json
}

@test "an uncorrected ECC error fails the attempt" {
    script <<<'sleep 0.2; echo 0/ecc_errors/volatile/dram_uncorrectable=1 >>state'
    suite "" "$COMMAND, resources: {gpus: 1}"
    runs 1
    says "GPU 0 had uncorrected ECC errors while it ran (1 new)"
}

@test "the journal keeps what a refused attempt measured, and the rule is applied again from the directory" {
    script <<<'echo rate 7; sleep 0.2; echo 0/ecc_errors/volatile/dram_uncorrectable=1 >>state'
    suite "" "$COMMAND, resources: {gpus: 1}, metrics: {rate: {match: 'rate (.*)'}}"
    runs 1
    grep '"event":"step"' run/journal.jsonl >step.json
    holds '.attempts[0] | .outcome == "ok" and .metrics.rate == 7' step.json
    holds '.cases[0].attempts[0] | .outcome == "failed" and .metrics == {} and (.tail | contains("rate 7"))' run/result.json
    seatrial report run -f json >again.json || true
    cmp again.json run/result.json

    sed -i 's/"ecc_uncorrected":1/"ecc_uncorrected":0/' run/journal.jsonl
    exits 0 seatrial report run -f json
    holds '.verdict == "pass" and .cases[0].metrics.rate.value == 7'
}

@test "uncorrected ECC errors outrank a missing metric, and are not retried away" {
    script <<<'sleep 0.2; [ -s state ] && echo rate 7; echo 0/ecc_errors/volatile/dram_uncorrectable=1 >>state'
    suite "" "$COMMAND, resources: {gpus: 1}, retries: 1, metrics: {rate: {match: 'rate (.*)'}}"
    runs 1 --json
    holds '.cases[0].attempts | map(.outcome) == ["failed"] and (.[0].reason | contains("uncorrected ECC"))'
}

@test "the wait for a busy GPU is bounded, and the sampler is not charged to the workload" {
    echo 'all/utilization/gpu_util=70 %' >state
    suite "telemetry: {gpu_wait: 300ms}" "command: [sleep, 0.2], resources: {gpus: 1}"
    runs 0
    says "GPU 0 was still 70% busy with other work when it began"
    holds "$NOTE.gpu_wait >= 0.3 and .cases[0].metrics.max_rss.value < 5e6" run/result.json
}

sampling() { pgrep -f "sample-gpus --id=$1" >/dev/null; }

@test "an attempt starts once its GPU is idle" {
    local gpu=GPU-00000000-0000-0000-0000-000000000001
    echo 'all/utilization/gpu_util=70 %' >state
    suite "telemetry: {gpu_wait: 2m}" "command: 'test -e freed && sleep 0.2', workdir: ., resources: {gpus: 1}"
    CUDA_VISIBLE_DEVICES=$gpu seatrial run suite.yaml -o run 3>&- &
    eventually sampling $gpu
    sleep 0.8
    touch freed
    echo '1/utilization/gpu_util=0 %' >>state
    wait $!
    holds "$NOTE.gpus[0].utilisation_before == 0" run/result.json
    run ! sampling $gpu
}

@test "a driver that hangs does not hold up Ctrl-C, and one that fails leaves the GPU unknown" {
    suite "" "command: sleep 0.2, resources: {gpus: 1}"
    CUDA_VISIBLE_DEVICES=GPU-hung$$ seatrial run suite.yaml -o run --json >first.json
    holds "$NOTE"' | .gpus == null and (.gpu_error | contains("no whole GPU"))' first.json
    holds '.warnings | any(contains("nothing shows that it used its GPU"))' first.json

    # Only the sampler has the workload's variables, so the check before the run is spared.
    suite "" "command: sleep 0.2, resources: {gpus: 1}, env: {NVML_STATE: $PWD/hung}"
    echo all/nvmlInit_v2=hang >hung
    CUDA_VISIBLE_DEVICES=GPU-hung$$ seatrial run suite.yaml -o second 3>&- &
    eventually sampling GPU-hung$$
    kill $!
    wait $! || [[ $? == 143 ]]
    run ! sampling GPU-hung$$
}

@test "each recorded machine gives its own figures" {
    need_data clusters/nvidia-smi
    local file
    for file in t4-r515 rtx3080-r595 a100-mig-r535 8xh100-r570; do
        NVML_MACHINE=$DATA/clusters/nvidia-smi/$file.xml timeout 60 seatrial sample-gpus --id 0 </dev/null | tail -1 >$file
    done
    [[ $(cut -d, -f3 a100-mig-r535) == " [N/A]" ]]  # no utilisation under MIG
    [[ $(cut -d, -f10 rtx3080-r595) == " [N/A]" ]] # no ECC
    for file in t4-r515 rtx3080-r595 a100-mig-r535 8xh100-r570; do
        [[ $(cut -d, -f8 $file) == " $(grep -m1 -oP '<gpu_temp>\K\d+' "$DATA/clusters/nvidia-smi/$file.xml").000" ]]
    done
}
