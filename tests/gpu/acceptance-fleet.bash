# A fleet on the stand-in for Slurm whose workloads only report the figures in $FIGURES/NODE.json. Its nodes can be
# given the snapshots of tests/made_up_snapshot.py afterwards, since a run is judged afresh whenever it is read.
# shellcheck disable=SC2016 # single-quoted text is for jq and the workloads

# figures_of NODE: those of a healthy one, as a summary.
figures_of() {
    sed -n 's/^| *GPU UUID : //p' "$SNAPSHOTS/$1" | jq -Rn '[inputs] as $gpus | {
        app: {name: "NVIDIA H100 80GB HBM3"},
        report: {
            "wl-scores": {fp64: 54000, gpu_to_gpu: 370, write_bw: 380},
            units: {fp64: "GFLOP/s", gpu_to_gpu: "GB/s", write_bw: "Gb/s"},
            expect: {gpu_to_gpu: {figure: "gpu_link"}, write_bw: {figure: "rdma"}},
            parts: {
                fp64: [range(8) | {name: "GPU \(.)", value: (54000 + 50 * .), gpus: [$gpus[.]]}],
                gpu_to_gpu: [range(8) as $from | range(8) | select(. != $from) |
                    {name: "GPU \($from) to GPU \(.)", value: (370 + . / 4), gpus: [$gpus[$from], $gpus[.]]}],
                write_bw: [range(8) | {name: "mlx5_\(.)", value: (380 + . / 2), link: 400}]}}}'
}

# made_up_fleet NODE...: in the current directory, with its suite.yaml.
made_up_fleet() {
    local client name
    mkdir bin jobs figures snapshots tree
    for client in sinfo scontrol sbatch squeue scancel srun; do ln -s "$ROOT/tests/stand-ins/slurm/clients" bin/$client; done
    STAND_IN_NODES=$(jq -cn '[$ARGS.positional[] | {name: ., env: {NAME: ., SEATRIAL_SYSROOT: "\($ENV.PWD)/tree"}}]' --args "$@")
    export PATH=$PWD/bin:$PATH STAND_IN_JOBS=$PWD/jobs FIGURES=$PWD/figures SNAPSHOTS=$PWD/snapshots STAND_IN_NODES
    for name; do
        "$ROOT/tests/made_up_snapshot.py" "$name" >"snapshots/$name"
        figures_of "$name" >"figures/$name.json"
    done
    cat >suite.yaml <<'END'
engine: slurm
fleet: true
hardware: true
nodes: all
repeat: 1
telemetry: false
workloads:
  parts:
    command: 'echo "measuring <b>$NAME</b>"; cp $FIGURES/$NAME.json $SEATRIAL_RESULTS/summary.json'
    metrics: {fp64: {}, gpu_to_gpu: {}, write_bw: {}}
  all: {command: 'echo rate 100', span: all, metrics: {rate: {match: 'rate (.*)', min: 50}}}
END
}

# slow NODE METRIC PATTERN VALUE: sets the figure of the parts whose names match.
slow() {
    local changed
    changed=$(jq --arg metric "$2" --arg pattern "^($3)\$" --argjson value "$4" '
        (.report.parts[$metric][] | select(.name | test($pattern)) | .value) = $value |
        .report."wl-scores"[$metric] = $value' "$FIGURES/$1.json")
    echo "$changed" >"$FIGURES/$1.json"
}

mend() { figures_of "$1" >"$FIGURES/$1.json"; }

# serial_of NODE GPU
serial_of() { sed -n 's/^| *Serial Number : //p' "$SNAPSHOTS/$1" | sed -n "$(($2 + 1))p"; }

# give_snapshot RUN NODE [EDITS]: EDITS are as for `altered`, with an @ in place of a record's semicolon.
give_snapshot() {
    local file
    for file in "$1/snapshots/$2"-*/snapshot.txt; do
        (
            # shellcheck source=tests/cli/made-up-snapshot.bash
            . "$ROOT/tests/cli/made-up-snapshot.bash"
            cp "$SNAPSHOTS/$2" "$1/healthy"
            BATS_FILE_TMPDIR=$1 altered "$2" "${3:-}" | sed '1s/ [^ ]*$//; s/,-@/,-;/' >"$file"
            rm "$1/healthy"
        )
    done
}

give_snapshots() {
    local file
    for file in "$SNAPSHOTS"/*; do
        ! compgen -G "$1/snapshots/${file##*/}-*" >/dev/null || give_snapshot "$1" "${file##*/}"
    done
}
