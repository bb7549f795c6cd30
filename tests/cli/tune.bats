# `tune:` on one machine. Nothing here reaches a real GPU or a real governor.
load helpers
load telemetry-machine

ALL='tune: {persistence: true, gpu_clock: 1200, power_limit: 300, governor: performance}'
RECORD=tree/run/seatrial/tune.json
CPUS=sys/devices/system/cpu

governors() {
    put $CPUS/cpu0/cpufreq/scaling_governor powersave
    put $CPUS/cpu1/cpufreq/scaling_governor schedutil
}

# settings FILE GPU: the last word on its persistence, lock and power limit.
settings() {
    local key
    for key in persistence_mode locked_clock gpu_power_readings/requested_power_limit; do
        sed -n "s|^$2/$key=||p" "$1" | tail -1
    done | xargs
}

restored() {
    [[ ! -e $RECORD && $(settings state 0) == "Disabled 0 400 W" && $(settings state 1) == "Disabled 0 400 W" &&
        $(xargs -a tree/$CPUS/cpu0/cpufreq/scaling_governor) == powersave &&
        $(xargs -a tree/$CPUS/cpu1/cpufreq/scaling_governor) == schedutil ]]
}

# Starts a tuned run whose workload lasts until the file "finish" exists.
start() {
    governors
    suite "$ALL" "command: 'touch began; until [ -e finish ]; do sleep 0.05; done', workdir: ."
    seatrial run suite.yaml -o run >log 2>&1 3>&- &
    runner=$!
    eventually test -e began
    agent=$(pgrep -P $runner -x st-tune)
}

teardown() { touch "$BATS_TEST_TMPDIR/finish"; }

ended() { ! grep -qs '^State:.[RSDT]' "/proc/$1/status"; }

crash() {
    kill -STOP "$agent"
    kill -KILL "$runner" "$agent"
    wait "$runner" || true
    eventually ended "$agent"
}

@test "the settings are in force during the run, on record, and restored after" {
    governors
    suite "$ALL" "command: 'cp state during; cp $RECORD record; cat tree/$CPUS/*/*/scaling_governor >governors', workdir: ."
    runs 0
    [[ $(settings during 1) == "Enabled 1200 300 W" && $(<governors) == performanceperformance ]]
    holds 'length == 8 and .[0].setting == "persistence" and .[7].before == "schedutil"' record
    holds '.engine.tune.nodes[] | length == 7 and .[2].how == "locked" and .[6].cpus == 2' run/result.json
    restored
    [[ $(tail -1 state) == 0/persistence_mode=Disabled ]]
}

@test "without tune: nothing is touched, and with it only the GPUs that we were given" {
    suite "" "command: 'true'"
    runs 0
    [[ ! -s state && ! -e tree/run ]]
    suite "tune: {gpu_clock: max}" "command: 'true'"
    CUDA_VISIBLE_DEVICES=1 exits 0 seatrial run suite.yaml -o second
    [[ $(xargs <state) == "1/locked_clock=1410 1/locked_clock=0" ]]
}

@test "a card without locks gets application clocks, and then its earlier ones" {
    printf 'all/%s\n' nvmlDeviceSetGpuLockedClocks=3 nvmlDeviceResetGpuLockedClocks=3 \
        'applications_clocks/graphics_clock=900 MHz' >state
    suite "tune: {gpu_clock: max}" "command: 'true'"
    runs 0 --json
    holds '.engine.tune.nodes[][0] | .how == "application" and .value == 1410'
    [[ $(sed -n 's|^0/applications_clocks/graphics_clock=||p' state | xargs) == "1410 MHz 900 MHz" && ! -e $RECORD ]]
}

@test "a recorded T4 takes its own maximum" {
    need_data clusters/nvidia-smi/t4-r515.xml
    suite "tune: {gpu_clock: max, power_limit: 60}" "command: 'true'"
    NVML_MACHINE=$DATA/clusters/nvidia-smi/t4-r515.xml runs 0 --json
    holds '[.engine.tune.nodes[][].value] == [60, 1590]'
    [[ $(settings state 0) == "0 70 W" ]]
}

# refused TUNE WORDS...: the run is not judged, and its workload never starts.
refused() {
    rm -rf run
    suite "$1" "command: touch began, workdir: ."
    runs 3
    says "${@:2}" not-judged
    [[ ! -e began && ! -e $RECORD ]]
}

@test "a setting that cannot be made leaves the run not judged" {
    refused "tune: {gpu_clock: 5000}" "the highest gpu_clock of GPU 0" "is 1410 MHz, not 5000"
    refused "tune: {power_limit: 50}" "takes a power limit of 100 to 400 W, not 50"
    refused "tune: {governor: performance}" "no CPU frequency control"
    echo all/nvmlDeviceSetPersistenceMode=4 >state
    refused "tune: {persistence: true}" "Insufficient Permissions" "needs root"
}

@test "a setting that the driver accepts and ignores is found out" {
    NVML_STATE=$PWD/unwritable/state refused "tune: {gpu_clock: 1200}" \
        "gpu_clock did not take effect on GPU 0" "it reads 1410, not 1200"
}

@test "a failure half way undoes what was done" {
    governors
    mkdir -p tree/$CPUS/cpu2/cpufreq
    ln -s /proc/version tree/$CPUS/cpu2/cpufreq/scaling_governor # a file that nobody can write
    refused "$ALL" "cannot set the governor of CPU 2 to performance"
    restored
}

@test "a clock that leaves its lock under load stops the run" {
    suite "tune: {gpu_clock: 1200}" "command: 'echo 0/locked_clock=0 >>state; sleep 1.4', workdir: ., resources: {gpus: 1}"
    runs 3
    says "GPU 0 ran at 1410 MHz, though its clock was locked at 1200"
    holds '.cases[0].attempts | map(.outcome) == ["interrupted"]' run/result.json
    grep '"event":"step"' run/journal.jsonl >step.json
    holds '.attempts[0] | .outcome == "ok" and .metrics.wall_time > 1' step.json
}

@test "a signal restores them before seatrial exits" {
    start
    kill -TERM "$runner"
    wait "$runner" || [[ $? == 143 ]]
    restored
}

@test "they are restored even when the runner is killed outright" {
    start
    kill -KILL "$runner"
    eventually restored
}

@test "clean restores them after a crash" {
    start
    crash
    exits 0 seatrial clean -e native --dry-run
    says "would restore the governor of CPU 1"
    [[ $(settings state 0) == "Enabled 1200 300 W" ]]
    exits 0 seatrial clean -e native
    says "restored the power_limit of GPU-0000"
    restored
    exits 0 seatrial clean -e native
    says "nothing to clean"
}

@test "resuming after a crash does not take the run's settings for the machine's own" {
    start
    crash
    touch finish
    exits 0 seatrial resume run
    restored
}

@test "neither another run nor clean tramples a live run's settings" {
    start
    exits 3 seatrial run suite.yaml -o second
    says "another run (" "holds this machine's settings"
    exits 0 seatrial clean -e native
    [[ $(settings state 0) == "Enabled 1200 300 W" ]]
    touch finish
    wait "$runner"
    restored
}

@test "an attempt that outlives the settings does not count, and resume runs it again" {
    start
    kill -TERM "$agent"
    eventually ended "$agent"
    touch finish
    wait "$runner" || [[ $? == 3 ]]
    holds '.verdict == "not-judged" and (.reason | contains("the settings are no longer held"))' run/result.json
    exits 0 seatrial resume run --json
    holds '[.cases[0].attempts[].outcome] == ["interrupted", "ok"]'
}

@test "what cannot be restored is said, and stays on record for clean" {
    start
    echo 1/nvmlDeviceResetGpuLockedClocks=999 >>state
    touch finish
    wait "$runner"
    holds '.warnings | any(contains("not every setting was restored: cannot unlock the clock of GPU 1"))' run/result.json
    holds 'map(.setting) == ["gpu_clock"]' $RECORD
    exits 3 seatrial clean -e native
    says "cannot unlock the clock of GPU 1"
    echo 1/nvmlDeviceResetGpuLockedClocks=0 >>state
    exits 0 seatrial clean -e native
    restored
}

@test "a driver that crashes the agent half way leaves nothing set" {
    echo 1/nvmlDeviceSetGpuLockedClocks=crash >state
    refused "tune: {persistence: true, gpu_clock: 1200}" "the process that makes the settings died"
    [[ $(settings state 0) == "Disabled 0" ]]
}

@test "mistakes in tune: are caught before anything runs" {
    suite "tune: {gpu_clock: fast, governor: ../x, power_limt: 1}" "command: 'true'"
    exits 2 seatrial validate suite.yaml
    says "gpu_clock:" "governor: '../x' is not allowed" "did you mean 'power_limit'"
}
