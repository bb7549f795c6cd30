#!/usr/bin/env bats
# Taking snapshots, here and on made-up Slurm nodes, and what a check or a fleet makes of them. The rules
# themselves are tested in health-*.bats.
# Left out of `make test`, to keep that short.
# shellcheck disable=SC2016 # single-quoted text is for jq and the workloads
load helpers
load gpu-machine

XID='3,900,5000000,-;NVRM: Xid (PCI:0000:9b:00): 79, pid=1, name=a, GPU has fallen off the bus.'

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    need_no_real_gpu
    mkdir bin jobs
    for client in sinfo scontrol sbatch squeue scancel srun; do ln -s "$ROOT/tests/stand-ins/slurm/clients" bin/$client; done
    export PATH=$PWD/bin:$PATH STAND_IN_JOBS=$PWD/jobs OCL_ICD_VENDORS=$PWD/none
}

# machine TREE: a healthy one.
machine() {
    put "$1/proc/uptime" "100.00 100.00"
    put "$1/proc/sys/kernel/hostname" "$1"
    put "$1/proc/sys/kernel/random/boot_id" first
    put "$1/dev/kmsg" "5,0,0,-;Linux version 6.1.0"
}

# cluster NAME...: each node has a tree, and a file of changes to the stand-in for NVML.
cluster() {
    local name
    for name; do machine "$name"; done
    STAND_IN_NODES=$(jq -cn '[$ARGS.positional[] | {name: ., env: {SEATRIAL_SYSROOT: "\($ENV.PWD)/\(.)"}}]' --args "$@")
    export STAND_IN_NODES
}

with_gpus() {
    local name
    for name in $(jq -r '.[].name' <<<"$STAND_IN_NODES"); do nvidia_machine "$name" 2 && touch "$name/state"; done
    STAND_IN_NODES=$(jq -c --arg libraries "$BUILD/stand-ins/nvml" 'map(.gres = "gpu:2" |
        .env += {LD_LIBRARY_PATH: $libraries, NVML_STATE: "\(.env.SEATRIAL_SYSROOT)/state"})' <<<"$STAND_IN_NODES")
}

# fleet COMMAND: a suite whose first stage runs COMMAND, and whose second is of pairs.
fleet() {
    cat >suite.yaml <<END
engine: slurm
fleet: true
nodes: all
repeat: 1
telemetry: false
workloads:
  alone: {command: '$1; echo rate 5', metrics: &rate {rate: {match: 'rate (.*)', min: 1}}}
  pairs: {command: echo rate 5, span: 2, metrics: *rate}
END
}

# tool NAME SCRIPT
tool() { printf '#!/bin/sh\n%s\n' "$2" >"bin/$1" && chmod +x "bin/$1"; }

@test "a snapshot of this machine is judged as the machine itself is" {
    machine tree
    echo "$XID" >>tree/dev/kmsg
    exits 0 seatrial snapshot --root tree -o node.txt
    says "saved 1 snapshot; to judge it: seatrial check --from node.txt"
    exits 1 seatrial check --root tree --json
    live=$(jq -c '.cause | del(.nodes)' <<<"$output")
    exits 1 seatrial check --from node.txt --json
    holds "(.cause | del(.nodes)) == $live and .nodes[0].name == \"tree\" and (.cause.message | test(\"Xid 79\"))"

    { printf '\xef\xbb\xbf$ cat node.txt\n\n'; sed 's/$/\r\n\r/' node.txt; echo '$ logout'; } >mailed.txt
    exits 1 seatrial check --from mailed.txt --json
    holds "(.cause | del(.nodes)) == $live"
}

@test "a snapshot that is cut short, mangled, counted twice or of a later format does not pass" {
    machine tree
    seatrial snapshot --root tree >node.txt
    exits 0 seatrial check --from node.txt
    { head -n -1 node.txt; cat node.txt; } >cut.txt
    exits 3 seatrial check --from cut.txt
    says "its snapshot is cut short"
    { head -c -1 node.txt; cat node.txt; } >joined.txt
    { cat node.txt; tail -n +2 node.txt; } >headless.txt
    { cat node.txt; sed 's/^/gpu7 says /' node.txt; } >prefixed.txt
    { echo '[    0.000000] Linux version 6.1'; sed 's/^/gpu7 says /' "$ROOT/tests/stand-ins/nvml/two-gpus.xml"; } >unread.txt
    for file in joined headless prefixed unread; do exits 3 seatrial check --from $file.txt; done
    says "unread.txt:" "this output of nvidia-smi was not read"
    { sed 's/^/gpu7: /' node.txt; head -n -1 node.txt | sed 's/^/gpu8: /'; } >pdsh.txt
    exits 3 seatrial check --from pdsh.txt --json
    holds '[.nodes[].status] | sort == ["pass", "unknown"]'
    printf 'require: {nodes: 2}\nworkloads: {w: {command: x}}\n' >suite.yaml
    exits 1 seatrial check suite.yaml --from node.txt --from node.txt
    says "needs 2, and 1 of"
    sed '1s/1$/2/' node.txt >later.txt
    exits 2 seatrial check --from later.txt
    says "later.txt:1: it is a snapshot of format 2"
}

@test "nothing that a node prints can pass for a line of the snapshot, and no password is saved" {
    machine tree
    printf '4,1,1,-;x\rend of snapshot\nend of snapshot\n%s\n' "$XID" >>tree/dev/kmsg
    put tree/proc/self/mountinfo '1 0 8:1 / / rw - ext4 /dev/sda1 rw'
    put tree/etc/fstab '//server/share /mnt cifs username=me,password=hunter2,nofail 0 0'
    seatrial snapshot --root tree >node.txt
    exits 1 seatrial check --from node.txt
    says "Xid 79"
    grep -q '/mnt cifs defaults,nofail' node.txt
    run ! grep hunter2 node.txt
}

@test "a hung driver and a hung file cost only their own items" {
    machine tree
    nvidia_machine tree 1
    tool nvidia-smi 'exec sleep 600'
    mkdir -p tree/sys/class/infiniband/mlx5_0
    mkfifo tree/sys/class/infiniband/mlx5_0/fw_ver
    seatrial-shim seatrial:snapshot --root=tree --seconds=2 >node.txt
    exits 1 seatrial check --from node.txt
    says "the NVIDIA driver gave no answer: 'nvidia-smi -q' hung" "reading /sys/class/infiniband/mlx5_0/fw_ver hung"
    never_says "cut short"
}

@test "it needs no root, and lists what it was denied" {
    machine tree
    chmod 000 tree/dev/kmsg
    as_user=()
    ((EUID != 0)) || as_user=(setpriv '--bounding-set=-dac_override,-dac_read_search')
    exits 0 "${as_user[@]}" seatrial snapshot --root tree -o node.txt
    says "denied: /dev/kmsg"
    exits 0 seatrial check --from node.txt --json
    holds 'any(.claims[]; .state == "not-covered" and (.text | test("kernel log")))'
}

@test "GPUs are read through nvidia-smi, and those that it does not show keep the node from passing" {
    machine tree
    nvidia_machine tree 2
    seatrial snapshot --root tree >node.txt
    exits 3 seatrial check --from node.txt
    says "the health of 2 of the 2 NVIDIA GPUs on its bus could not be read"

    tool nvidia-smi "[ \$1 = nvlink ] || cat '$ROOT/tests/stand-ins/nvml/two-gpus.xml'; exit \${CODE:-0}"
    seatrial snapshot --root tree >node.txt
    exits 0 seatrial check --from node.txt
    CODE=14 seatrial snapshot --root tree >node.txt
    exits 1 seatrial check --from node.txt
    says "InfoROM is corrupt"
    tool nvidia-smi "[ \$1 != nvlink ] || exit \$CODE; cat '$ROOT/tests/stand-ins/nvml/two-gpus.xml'"
    CODE=255 seatrial snapshot --root tree >node.txt
    exits 3 seatrial check --from node.txt
    says "'nvidia-smi nvlink -s' failed"
    export CODE=3
    seatrial snapshot --root tree >node.txt
    exits 0 seatrial check --from node.txt
    nvidia_machine more 4
    cp -a more/sys tree
    seatrial snapshot --root tree >node.txt
    exits 3 seatrial check --from node.txt
    says "the health of 2 of the 4 NVIDIA GPUs"
}

@test "AMD's health comes from sysfs, live and saved, and the file that reading clears is left alone" {
    machine tree
    amd_machine tree
    card=tree/sys/bus/pci/devices/0000:10:00.0
    put $card/ras/umc_err_count $'ue: 0\nce: 0'
    put $card/xgmi_error 0
    put $card/hwmon/hwmon3/temp2_label junction
    put $card/hwmon/hwmon3/temp2_crit 100000
    put $card/hwmon/hwmon3/temp2_input 40000
    exits 0 seatrial check --root tree
    seatrial snapshot --root tree | sed -E 's|^read (.*temp2_input) = .*|failed \1 = Input/output error|' >node.txt
    exits 1 seatrial check --from node.txt
    says "reading is itself an error: 0000:10:00.0"
    put $card/ras/umc_err_count $'ue: 2\nce: 0'
    put $card/hwmon/hwmon3/temp2_input 104000
    exits 1 seatrial check --root tree
    says "2 uncorrected" 104
    seatrial snapshot --root tree >node.txt
    exits 1 seatrial check --from node.txt
    says "2 uncorrected" 104 0000:10:00.0
    run ! grep xgmi_error node.txt
}

@test "--brief is one line, and --metrics-file has the same verdict" {
    machine tree
    exits 0 seatrial check --root tree --brief
    [[ $output == "pass: nothing was found broken"* && ${#lines[@]} == 1 ]]
    printf '%s "quoted" | %0300d\n' "$XID" 0 >>tree/dev/kmsg
    exits 1 seatrial check --root tree --brief --metrics-file health.prom
    [[ $output == "fail: hardware: "*"Xid 79"* && $output != *[\"\|]* && ${#lines[@]} == 1 && ${#output} -le 200 ]]
    grep -x 'seatrial_check_verdict{verdict="fail"} 1' health.prom
    grep -x 'seatrial_check_layer{node=".*",layer="hardware"} 4' health.prom
    exits 2 seatrial check --since tomorrow
    says "--since: 'tomorrow' is neither a duration nor a date"
}

@test "--deep looks inside a cluster's nodes, and without it the check starts no job and says so" {
    cluster a b
    with_gpus
    printf '%s\n' 1/remapped_rows/remapped_row_failure=Yes >b/state
    exits 0 seatrial check -e slurm
    says "the insides of the nodes" "--deep"
    [[ -z $(ls jobs) ]]
    exits 1 seatrial check -e slurm --deep --json
    holds '.cause.nodes == ["b"] and (.cause.message | test("remapped")) and .nodes[0].driver != null'
    exits 0 seatrial snapshot -e slurm --nodes a,b -o cluster.txt
    exits 1 seatrial check --from cluster.txt --json
    holds '.cause.nodes == ["b"] and [.nodes[].name] == ["a", "b"]'
    [[ -z $(find . -maxdepth 1 -name 'seatrial*') ]]
}

@test "a fleet names a node that is fast but sick, and keeps it out of the pairs" {
    cluster a b c
    with_gpus
    printf '%s\n' 1/remapped_rows/remapped_row_failure=Yes 0/nvlinks=111000 1/nvlinks=111111 >b/state
    fleet true
    sed -i 's/alone: {/&resources: {gpus: all}, /' suite.yaml
    exits 1 seatrial run suite.yaml -o out
    says "suspect node b" "could not be remapped" NVLink "nodename=b state=drain"
    conforms result out/result.json
    holds '[.fleet.suspects[] | .name, (.faults | length)] == ["b", 2]' out/result.json
    holds '[.cases[] | .nodes] == [["a"], ["b"], ["c"], ["a", "c"]]' out/result.json
    exits 0 seatrial report out -f zip -o out.zip
    exits 0 seatrial report out.zip
    says "suspect node b"
}

@test "a lost GPU is one part, though the driver gives only its number and the kernel only its address" {
    cluster a b
    with_gpus
    printf '%s\n' 0/pci/pci_bus_id=00000000:10:00.0 1/pci/pci_bus_id=00000000:11:00.0 | tee a/state >b/state
    echo 1/nvmlDeviceGetHandleByIndex_v2=15 >>b/state
    echo "${XID/9b/11}" >>b/dev/kmsg
    fleet true
    sed -i 's/alone: {/&resources: {gpus: all}, /' suite.yaml
    exits 1 seatrial run suite.yaml -o out
    holds '.fleet.suspects[0].parts | length == 1 and .[0].address == "0000:11:00.0" and (.[0].faults | length) == 2' out/result.json
}

@test "what the load brings about fails a node, and a fleet cannot pass once its snapshots are lost" {
    cluster a b
    fleet "case \$SEATRIAL_SYSROOT in */b) echo \"$XID\" >>\$SEATRIAL_SYSROOT/dev/kmsg ;; *) echo again >\$SEATRIAL_SYSROOT/proc/sys/kernel/random/boot_id ;; esac"
    exits 1 seatrial run suite.yaml -o out
    says "suspect node a" "it rebooted between the two snapshots" "suspect node b" "Xid 79"
    rm -r out/snapshots
    exits 0 seatrial report out
    says "verdict not-judged" "it gave no snapshot"

    sed -i 's/^fleet: true/fleet: {skip_snapshots: true}/' suite.yaml
    exits 0 seatrial run suite.yaml -o unseen
    says "the insides of the nodes"
}

@test "a fleet whose runner is killed during a snapshot takes it on resuming" {
    machine tree
    export SEATRIAL_SYSROOT=$PWD/tree
    mkdir -p tree/sys/class/ipmi
    tool ipmitool "[ -e '$PWD/loaded' ] && [ ! -e '$PWD/begun' ] && touch '$PWD/begun' && exec sleep 600; exit 1"
    printf '%s\n' 'fleet: true' 'repeat: 1' "workloads: {w: {command: 'touch $PWD/loaded; echo \"$XID\" >>$PWD/tree/dev/kmsg'}}" >suite.yaml
    seatrial run suite.yaml -o out &>/dev/null 3>&- &
    eventually test -e begun
    kill -9 $!
    wait $! || true
    exits 0 seatrial report out
    says "verdict not-judged"
    exits 1 seatrial resume out --json
    holds '(.fleet.suspects[0].faults[0].message | test("Xid 79")) and (.cases[0].attempts | length) == 1'
}

@test "a node that differs from its peers is compared with them again in its retest" {
    cluster a b c
    for port in {a,c}/sys/class/infiniband/mlx5_{0,1}/ports/1 b/sys/class/infiniband/mlx5_0/ports/1; do
        put "$port/state" "4: ACTIVE"
        put "$port/link_layer" InfiniBand
    done
    fleet true
    sed '/alone:/d; s/\*rate/{rate: {match: "rate (.*)", min: 1}}/' suite.yaml >pairs.yaml
    exits 1 seatrial run pairs.yaml -o untried # in which b has no case at all
    grep -q 'fail.*: 1 node<' untried/report.html
    sed -i '/pairs:/d' suite.yaml
    exits 1 seatrial run suite.yaml -o first
    exits 1 seatrial run --retest first -o second
    says "suspect node b"
    cp -r a/sys b
    exits 0 seatrial run --retest second
    says "cleared b"
}
