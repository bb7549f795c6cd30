#!/usr/bin/env bats
# Launchers on one machine. tests/cluster/ranks.bats has them across nodes.
# shellcheck disable=SC2016 # the dollars are for the workload
load helpers

# suite <WORKLOADS
suite() { { printf 'repeat: 1\ntelemetry: false\ntimeout: 1m\nworkloads:\n' && sed 's/^/  /'; } >suite.yaml; }
runs_with() { exits "$1" seatrial run suite.yaml -o out --json; }
need() { command -v "$1" >/dev/null || skip "no $1"; }

@test "torchrun's ranks know who they are, and only rank 0 gives and owes metrics" {
    suite <<'END'
job:
  launcher: torchrun
  copies: 3
  env: {ME: "{{rank}} of {{ranks}} at {{server}}:{{port}}"}
  secrets: [KEY]
  command: |
    echo "$RANK $LOCAL_RANK $WORLD_SIZE $LOCAL_WORLD_SIZE $GROUP_RANK {{copy}} $KEY"
    test "$ME" = "$RANK of 3 at $MASTER_ADDR:$MASTER_PORT" || exit 9
    echo "speed $((10 + RANK))"
    echo "{\"report\": {\"wl-scores\": {\"score\": $((20 + RANK))}}}" >"$SEATRIAL_RESULTS/summary.json"
  metrics: {speed: {match: 'speed (\d+)'}, score: {}}
END
    KEY=hunter2 runs_with 0
    holds '.cases[0].metrics | .speed.value == 10 and .score.value == 20'
    [[ $(<out/attempts/job/1/output.log) == $'0 0 3 3 0 0 *******\nspeed 10' ]]
    [[ $(<out/attempts/job/1/results/rank-2/output.log) == $'2 2 3 3 0 2 *******\nspeed 12' ]]
}

@test "rank 0 can listen at MASTER_PORT, and the others reach it" {
    suite <<'END'
job:
  launcher: torchrun
  copies: 3
  command: [python3, meet.py]
  files:
    meet.py: |
      import os, socket, time
      master = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
      if os.environ["RANK"] == "0":
          door = socket.create_server(master)
          print("sum", sum(int(door.accept()[0].recv(8)) for _ in range(2)))
      else:
          while (link := socket.socket()).connect_ex(master):
              time.sleep(0.01)
          link.send(os.environ["RANK"].encode())
  metrics: {sum: {match: 'sum (\d+)', min: 3, max: 3}}
END
    runs_with 0
}

@test "a rank that dies, hangs or cannot start is named, and the others are ended" {
    suite <<'END'
dies:
  launcher: torchrun
  copies: 3
  command: 'if [ $RANK = 2 ]; then echo last words; kill -SEGV $$; fi; sleep 1000'
hangs: {launcher: torchrun, copies: 3, timeout: 2s, command: '[ $RANK != 1 ] || sleep 1000'}
absent: {launcher: torchrun, copies: 2, command: [no-such-program]}
END
    runs_with 1
    holds '.cases[0].reason | test("rank 2 on .*: ended with signal 11")'
    holds '.cases[1] | .attempts[0].outcome == "timeout" and (.reason | test("rank 1 on .*: timed out"))'
    holds '.cases[2] | .verdict == "not-judged" and (.reason | test("cannot run .no-such-program"))'
    grep -q 'last words' out/attempts/dies/1/output.log
}

@test "mpi starts the program through mpirun, or lets the command do that, and names a rank that dies" {
    need mpirun
    suite <<'END'
plain:
  launcher: mpi
  copies: 3
  command: [sh, -c, 'echo "rank $0 of $OMPI_COMM_WORLD_SIZE"', "{{rank}}"]
  metrics: {size: {match: 'rank 0 of (\d+)', min: 3, max: 3}}
own: {launcher: mpi, copies: 3, command: "mpirun echo one | wc -l", metrics: {n: {match: '^(\d+)$', min: 3, max: 3}}}
dies: {launcher: mpi, copies: 3, command: 'if [ {{rank}} = 1 ]; then echo last words; exit 7; fi; sleep 1000'}
END
    runs_with 1
    holds '[.cases[].verdict] == ["pass", "pass", "fail"]'
    holds '.cases[2].reason | test("rank 1 on .*: ended with exit code 7")'
    [[ $(<out/attempts/plain/1/results/rank-2/output.log) == 'rank 2 of 3' ]]
    grep -q 'last words' out/attempts/dies/1/output.log
}

@test "a collective does not pass on fewer ranks than the suite asks for" {
    mpirun --version 2>/dev/null | grep -q 'Open MPI' || skip "no Open MPI"
    suite <<'END'
few:
  launcher: mpi
  copies: 2
  command: mpirun -np 1 seatrial-workload collective -e 4K
  env: {ASAN_OPTIONS: detect_leaks=0}
END
    runs_with 1
    grep -q "there is 1 rank, but SEATRIAL_RANKS promises 2" out/attempts/few/1/output.log
}

@test "a client finds its server: the iperf3 example, on one machine" {
    need iperf3
    sed '/span:/d' "$ROOT/examples/iperf3.yaml" >suite.yaml
    exits 0 seatrial run suite.yaml -o out --json --runs 1 --sweep seconds=1
    holds '.cases[0] | .metrics.bandwidth.value > 0 and [.attempts[].outcome] == ["ok", "stopped"]'
}

@test "what a launcher cannot do is refused" {
    suite <<'END'
lonely: {launcher: client, command: "true"}
END
    exits 2 seatrial validate suite.yaml
    says 'a client needs a server'
    suite <<'END'
early: {launcher: torchrun, command: "true", files: {conf: "{{server}}"}}
plain: {command: "echo {{rank}}", beside: [server]}
server: {support: true, command: "serve {{port}}"}
END
    exits 2 seatrial validate suite.yaml
    says '{{server}} is known only once the workload starts' 'unknown placeholder {{rank}}' 'unknown placeholder {{port}}'
}

# shim NODE SECRET ROSTER COMMAND...: one node of two, with this shell for its runner.
# shellcheck disable=SC2094 # the runner reads what the shim says
shim() {
    SEATRIAL_RUN_SECRET=$2 seatrial-shim --launcher=own-mpirun --node="$1" --nodes=2 --ranks=1 --timeout=60 \
        --report="report$1" -- "${@:4}" 3< <(echo "go $3" && eventually grep -qs 'done' "said$1") 4>"said$1"
}

@test "a node runs a command only for a caller with the run's secret" {
    local right=000102030405060708090a0b0c0d0e0f wrong=000102030405060708090a0b0c0d0e0e port
    shim 1 $right '' true 2>turned-away &
    eventually grep -qs ready said1
    read -r _ port <said1
    call() { shim 0 "$1" "127.0.0.2:1,127.0.0.1:$port" sh -c "$2" && holds "$3" report0 && rm said0; }

    call $wrong '"$HYDRA_LAUNCHER_EXEC" 127.0.0.1 touch wrong' '.exit_code == 255'
    call $right 'rm "${SEATRIAL_HOSTFILE%/*}/secret"; "$HYDRA_LAUNCHER_EXEC" 127.0.0.1 touch none' '.exit_code == 255'
    call '' true '.end == "unstarted" and (.detail | test("key"))'
    [[ ! -e wrong && ! -e none && $(grep -c "does not have the run's secret" turned-away) == 2 ]]

    call $right '"$HYDRA_LAUNCHER_EXEC" 127.0.0.1 "env; exit 3" >seen; [ $? = 3 ] && env >>seen' '.exit_code == 0'
    wait $!
    holds '.end == "exited" and .exit_code == 0' report1
    [[ $(grep -c ^SEATRIAL_SERVER= seen) == 2 && $(<seen) != *$right* ]]
}

@test "nccl-tests is not judged unless its log lists every process that was started" {
    # table GPUS RANKS
    cat >table <<'END'
echo "# nThread 1 nGpus $1 minBytes 1048576 maxBytes 1048576"
for rank in $(seq "$2"); do echo "#  Rank $((rank - 1)) Group 0 Pid $((100 + (rank - 1) / $1)) on host device 0"; done
echo "#  size  count  type  redop  root  time  algbw  busbw  #wrong  time  algbw  busbw  #wrong"
echo "  1048576  262144  float  sum  -1  20.7  50.54  50.54  0  20.7  50.54  50.54  0"
printf '# Out of bounds values : 0 OK\n# Avg bus bandwidth : 50.54\n'
END
    suite <<'END'
job:
  launcher: torchrun
  copies: 2
  command: sh {{suite_dir}}/table $SHAPE
  env: {SHAPE: "{{shape}}"}
  matrix: {shape: [1 2, 4 8, 1 1, 4 4, 1 0]}
  reader: nccl-tests
END
    runs_with 3
    holds '[.cases[].verdict] == ["pass", "pass", "not-judged", "not-judged", "not-judged"]'
    says "2 processes were to run as one job, and the log of nccl-tests lists 1" MPI=1
}
