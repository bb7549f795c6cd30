#!/usr/bin/env bats
# Fleets through the real runner, on made-up Slurm nodes. tests/unit/fleet.c has many more shapes.
# shellcheck disable=SC2016 # single-quoted text is for jq and the workloads
load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir bin jobs
    for client in sinfo scontrol sbatch squeue scancel srun; do ln -s "$ROOT/tests/stand-ins/slurm/clients" bin/$client; done
    export PATH=$PWD/bin:$PATH STAND_IN_JOBS=$PWD/jobs
}

# nodes FILTER: the cluster's nodes, as a jq expression.
nodes() { STAND_IN_NODES=$(jq -cn "$1") && export STAND_IN_NODES; }

# suite: the workloads are read from standard input, and *rate is a metric for them.
suite() {
    printf '%s\n' 'engine: slurm' 'fleet: true' 'nodes: all' 'repeat: 1' 'telemetry: false' 'workloads:' >suite.yaml
    sed "s/^/  /; s/\*rate/{rate: {match: 'rate (.*)'}}/" >>suite.yaml
}

# Saves two jobs on each node, where a test is not about their health.
without_snapshots() { sed -i 's/^fleet: true/fleet: {skip_snapshots: true}/' suite.yaml; }

@test "a node far behind its only twin fails, and its retest has the stage and the gate that it never reached" {
    nodes '[{name: "a", env: {RATE: "600"}}, {name: "b", env: {RATE: "100"}}]'
    suite <<'END'
alone: {command: 'echo rate $RATE', metrics: *rate}
pairs: {command: 'echo rate 10', span: 2, metrics: *rate}
END
    exits 1 seatrial run suite.yaml -o first --min pairs.rate=150
    says "suspect node b" "83% below the best of 2 alike" "nodename=b state=drain"
    conforms result first/result.json

    nodes '[{name: "a", env: {RATE: "600"}}, {name: "b", env: {RATE: "590"}}]'
    exits 1 seatrial run --retest first -o second
    says "rate is 10.00, below its min of 150" "alone's rate is held to a baseline"
    conforms suite second/suite.json
}

@test "a retest says how to reach a drained suspect, and returns to service only the nodes that it cleared" {
    nodes '[{name: "a"}, {name: "b", env: {CODE: "1"}}, {name: "c", env: {CODE: "1"}}]'
    suite <<'END'
alone: {command: 'echo rate 100; exit ${CODE:-0}', metrics: *rate}
all: {command: 'echo rate 10', span: all, metrics: *rate}
END
    without_snapshots
    echo 'require: {nodes: 3}' >>suite.yaml
    exits 1 seatrial run suite.yaml -o first --min alone.rate=50 --min all.rate=5
    says "nodename=b state=drain" "seatrial run --retest first" "run -e ssh\` reaches one"

    nodes '[{name: "a"}, {name: "b"}, {name: "c", state: "drained"}]'
    exits 3 seatrial run --retest first -o second
    says "c is drained" "retest with \`seatrial run -e ssh" "nodes=c users=" "has cleared b. To return it to service" \
        "has not cleared c" "seatrial run --retest second"
    never_says "suspect node" "state=drain"
    conforms result second/result.json
    holds '.fleet | .cleared == ["b"] and .not_cleared == ["c"] and .uncordon == ["scontrol update nodename=b state=resume"]' second/result.json
    holds '.cases[-1] | .workload == "all" and .nodes == ["a", "b"]' second/result.json
    for format in text markdown html junit; do
        exits 0 seatrial report second -f $format
        says "scontrol update nodename=b state=resume"
    done

    # A node that has just been resumed does not respond yet.
    nodes '[{name: "a"}, {name: "b", state: "idle*"}, {name: "c", state: "drained"}]'
    exits 3 seatrial run --retest first --reservation seatrial-retest --json
    holds '.fleet.uncordon == ["scontrol update reservationname=seatrial-retest nodes=c"]'

    nodes '[{name: "a"}, {name: "b"}, {name: "c"}]'
    exits 0 seatrial run --retest second --only alone
    says "has not cleared c"
    never_says state=resume
}

@test "a retest on the node itself is held to the first run's figures, and gives the scheduler's commands" {
    nodes "[{name: \"a\"}, {name: \"b\"}, {name: \"$HOSTNAME\", env: {RATE: \"50\"}}]"
    suite <<<"alone: {command: 'echo rate \${RATE:-100}', metrics: *rate}"
    without_snapshots
    exits 1 seatrial run suite.yaml -o first
    RATE=60 exits 1 seatrial run --retest first -e native -o second
    says "40% below" "nodename=$HOSTNAME state=drain"
    exits 0 seatrial run --retest second -e native
    says "held to a baseline of 2" "scontrol update nodename=$HOSTNAME state=resume"
}

@test "a fleet's snapshots and a deep check count each node's RDMA ports" {
    mkdir -p tree/sys/class/infiniband
    nodes "[{name: \"a\", env: {SEATRIAL_SYSROOT: \"$PWD/tree\"}}]"
    suite <<<"w: {command: 'true'}"
    echo 'require: {rdma_ports: 1}' >>suite.yaml
    exits 1 seatrial run suite.yaml
    says "suspect node a" "rdma_ports: needs 1, has 0"
    exits 1 seatrial check suite.yaml --deep
    says "rdma_ports: needs 1, has 0"
}

@test "too few nodes fail a run, and those that are there are still tested" {
    nodes '[{name: "n1"}, {name: "n2"}, {name: "other"}]'
    suite <<<"w: {command: 'echo rate 100', metrics: *rate}"
    without_snapshots
    echo 'require: {nodes: 3, rdma_ports: 8}' >>suite.yaml
    exits 1 seatrial run suite.yaml --nodes 'n[1-2]' -o out
    says "nodes: needs 3, and 2 of the 2 selected are up"
    holds '[.cases[].verdict] == ["pass", "pass"] and .fleet.suspects == []' out/result.json
}

@test "a typo in the last stage is not blamed on the fabric" {
    nodes '[{name: "a"}, {name: "b"}]'
    suite <<'END'
pairs: {command: 'echo rate 470', span: 2, metrics: *rate}
all: {command: 'echo unknown option; exit 2', span: all, metrics: *rate}
END
    exits 3 seatrial run suite.yaml --min pairs.rate=400
    says "| unknown option"
    never_says suspect
}

@test "a lone pair needs a gate, and the whole fleet is held to it" {
    nodes '[{name: "a"}, {name: "b"}]'
    suite <<'END'
pairs: {command: 'echo rate 470', span: 2, metrics: *rate}
all: {command: 'echo rate $WHOLE', span: all, metrics: *rate}
END
    WHOLE=300 exits 3 seatrial run suite.yaml
    says "pairs's rate is held to nothing" "--min pairs.rate=VALUE"
    WHOLE=0.5 exits 1 seatrial run suite.yaml --min pairs.rate=400
    says "suspect fabric" "less than 40% of the 470.0 that pairs reach"
    never_says drain
}

@test "a node that lost a socket is a suspect, though it is as fast as the others" {
    (($(nproc) >= 2)) || skip "this machine has one CPU"
    nodes '[{name: "a", cpus: 2}, {name: "b", cpus: 2}, {name: "c", cpus: 1}]'
    suite <<<"w: {command: 'echo rate 100', metrics: *rate}"
    exits 1 seatrial run suite.yaml --min w.rate=50
    says "suspect node c: it differs from the rest of its delivery" "where 2 others have 2 CPUs"
}

@test "a failure that all nodes share is said once, with its last lines and no node to drain" {
    nodes '[{name: "a"}, {name: "b"}, {name: "c"}]'
    suite <<<"w: {command: 'echo unknown option >&2; exit 64', metrics: *rate}"
    exits 3 seatrial run suite.yaml -o run
    says "all 3 nodes that ran w failed alike"
    [[ $(grep -c "| unknown option" <<<"$output") == 1 ]]
    never_says "suspect"
    [[ $(seatrial report run -f markdown | grep -c "unknown option") == 1 ]]
    holds '.fleet | .suspects == [] and .cordon == []' run/result.json
}
