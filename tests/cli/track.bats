#!/usr/bin/env bats
load helpers
load devices

CELL=$ROOT/tests/fixtures/track/cell.json
REFERENCE=$ROOT/tests/fixtures/track/reference.json

track() { seatrial-workload track "$@"; }

need_opencl() { seatrial-workload devices --device opencl >/dev/null 2>&1 || skip "no OpenCL device"; }

# refuses_lattice FILTER TEXT...: the fixture, changed by a jq filter, is bad input that gets those words.
refuses_lattice() {
    jq "$1" "$CELL" >bad.json
    exits 2 track --lattice bad.json
    says "bad.json: " "${@:2}"
}

# verifying FILTER CODE TEXT...: likewise for the reference file.
verifying() {
    jq "$1" "$REFERENCE" >changed.json
    exits "$2" track --verify changed.json --lattice "$CELL"
    says "${@:3}"
}

digest() { track --lattice "$1" -p 2 -t 1 --json | jq -er .run_info.lattice_sha256; }

@test "with no file it scores the built-in ring, and the summary says what ran" {
    SEATRIAL_RESULTS=. exits 0 track -p 50 -t 2 --threads 3
    says "lattice: ring-1" "on 3 threads" "50 particles x 2 turns" "none lost" "agree with the scalar maps" "particle-turns/s"
    holds '.run_info | .lattice == "ring-1" and .particles == 50 and .turns == 2 and .threads == 3' summary.json
    holds '.app.device_id == "cpu" and .report.check.compared > 8 and .report.particle_turns == 100' summary.json
    holds '.report | ."wl-scores".track == 100 / .seconds' summary.json
}

@test "a lost particle counts only for the turns that it completed" {
    # Particles 0, 1 and 2 move 0, 0.15 and 0.3 m in each turn.
    echo '{"elements": [{"__class__": "Drift", "length": 300000}]}' >straight.json
    exits 0 track --lattice straight.json -p 3 -t 10 --json
    holds '.report | .lost == 2 and .particle_turns == 10 + 6 + 3 and ."wl-scores".track == 19 / .seconds'
}

@test "a lattice that loses every particle at once gives no score" {
    jq '.elements.in.dx = 5' "$CELL" >wall.json
    SEATRIAL_RESULTS=. exits 1 track --lattice wall.json -p 40
    says "every particle was lost in the first turn, the first at element 10"
    [[ ! -e summary.json ]]
}

@test "--simd chooses the instruction set, and refuses one that is not there" {
    local lacking=avx2 baseline=neon
    [[ $(uname -m) == aarch64 ]] || lacking=avx512 baseline=plain
    exits 0 track --verify "$REFERENCE" --simd $baseline --json
    holds ".app.kernel == \"$baseline\""
    exits 2 track --simd avx3
    says "unknown instruction set 'avx3'"
    grep -qw avx512dq /proc/cpuinfo || { exits 2 track --simd $lacking && says "this CPU does not have $lacking"; }
}

@test "--verify agrees with Xtrack on every class of element, and gives no score" {
    SEATRIAL_RESULTS=. exits 0 track --verify "$REFERENCE" --json
    holds '.report.check.compared == 10 and .report."wl-scores" == {} and .run_info.lattice == "cell.json"'
    [[ ! -e summary.json ]]
    verifying '.particles[4].after."20".lost_element = 4' 0 "10 results agree"
}

@test "--verify fails on any difference, losses included" {
    verifying '.particles[2].after."20".py += 1e-12' 1 "particle 2 disagrees with the reference after turn 20: py is" "within 1e-13"
    verifying '.zeta_convention = "simpletrack"' 1 "disagrees"
    verifying '.p0c = 27e9' 1 "disagrees"
    verifying '.particles[4].after."1".lost_element = 6' 1 "is lost at element 4 with 0 turns completed, but should be lost at element 6"
    verifying '.particles[4].after."20".lost_turn = 3' 1 "should be lost with 3 turns completed"
    verifying '.particles[4].after = .particles[0].after' 1 "should be alive after turn 1"
    verifying '.particles[0].after = .particles[4].after' 1 "is alive after turn 1, but should be lost"
}

@test "a reference that would compare nothing, or only part, is refused" {
    verifying '.particles = []' 2 "nothing to compare"
    verifying '.particles[1].after = {}' 2 "particle 1: there is nothing to compare"
    verifying 'del(.particles[1].after."1".zeta)' 2 "particle 1: after 1: zeta: expected a finite number, found nothing"
    verifying 'del(.absolute_tolerance."20")' 2 'absolute_tolerance has no entry "20"'
    verifying 'del(.absolute_tolerance."1".px)' 2 "absolute_tolerance: 1: px: expected a finite number"
    sed 's/"px": 1e-13/"px": Infinity/' "$REFERENCE" >lax.json
    exits 2 track --verify lax.json --lattice "$CELL"
    says "px: expected a finite number, found Infinity"
}

@test "a malformed reference is refused with the place" {
    verifying '[]' 2 "changed.json: particles: expected an array"
    verifying 'del(.zeta_convention)' 2 'zeta_convention: expected "simpletrack" or "xtrack"'
    verifying '.particles[0].after.soon = {}' 2 "particle 0: after: a number of turns"
    verifying '.particles[4].after."1".lost = "yes"' 2 "lost: expected true or false"
    verifying '.particles[4].after."1".lost_turn = 1' 2 "lost_turn: expected a whole number from 0 to 0"
    verifying '.mass0 = 0' 2 "mass0: expected a positive number"
    cp "$REFERENCE" moved.json
    exits 2 track --verify moved.json
    says "the lattice of moved.json: cannot read $PWD/cell.json"
    jq 'del(.lattice)' "$REFERENCE" >nameless.json
    exits 2 track --verify nameless.json
    says "does not name its lattice" "--lattice"
}

@test "a lattice is the same however it is saved" {
    local expected file
    expected=$(digest "$CELL")
    gzip <"$CELL" >packed.json
    { head -c 100 "$CELL" | gzip; tail -c +101 "$CELL" | gzip; } >members.gz
    sed 's/$/\r/' "$CELL" >windows.json
    iconv -t UTF-16 "$CELL" | gzip >wide.json.gz
    jq '{line: (.elements.unused = {__class__: "Wiggler"})}' "$CELL" >wrapped.json
    jq '{elements: [.elements[.element_names[]]]}' "$CELL" >array.json
    jq '.elements.qf += {order: 3, knl: [0, 0.071, 0, 0], knl_rel: [0], isthick: false, _sin_rot_s: -999}
        | .elements.twist.cos_z = 0.9999619230641713' "$CELL" >verbose.json
    for file in packed.json members.gz windows.json wrapped.json array.json verbose.json <(cat "$CELL"); do
        [[ $(digest "$file") == "$expected" ]]
    done
    exits 2 track --lattice wide.json.gz
    says "wide.json.gz:1:1" "save it as UTF-8"
    jq '.elements.errors.knl[5] += 1' "$CELL" >other.json
    exits 0 digest other.json
    [[ $output != "$expected" ]]
}

@test "a cavity's phase and a roll's cosine and sine are understood" {
    jq '.elements.rf += {lag: 0, phase: 3.141592653589793}
        | .elements.rolled += {rot_s_rad: 0, _cos_rot_s: (0.3 | cos), _sin_rot_s: (0.3 | sin)}' "$CELL" >newer.json
    exits 0 track --verify "$REFERENCE" --lattice newer.json
}

@test "physics that is not modelled is refused, never skipped" {
    refuses_lattice '.elements.qd.__class__ = "Quadrupole"' "element 8 (qd): unknown class 'Quadrupole'" "slice thick magnets"
    refuses_lattice '.elements.d.__class__ = "drift"' "did you mean 'Drift'?"
    refuses_lattice '.elements.qf.shift_x = 0.001' "element 2 (qf): Multipole: 'shift_x' is not modelled, and is set to 0.001"
    refuses_lattice '.elements.qf.isthick = true' "'isthick' is not modelled"
    refuses_lattice '.elements.qf.knl_rel = [0, 0.1]' "'knl_rel' is not modelled"
    refuses_lattice '.elements.rf.length = 2' "Cavity: 'length' is not modelled"
    refuses_lattice '.config.XTRACK_USE_EXACT_DRIFTS = true' "XTRACK_USE_EXACT_DRIFTS' is not modelled"
    refuses_lattice '.config.XTRACK_GLOBAL_XY_LIMIT = 0.1' "expected 1, the only aperture"
    refuses_lattice '._extra_config._radiation_model = "mean"' "_radiation_model' is not modelled"
}

@test "a malformed lattice is refused with the place" {
    refuses_lattice '{}' "elements: expected an array or an object, found nothing" "to_json"
    refuses_lattice 'del(.element_names)' "element_names: expected an array of names"
    refuses_lattice '.element_names[3] = "ghost"' "element 3 (ghost): it is in element_names, but not in elements"
    refuses_lattice '.elements = [.elements[]]' "there are 12 elements but 15 element_names"
    refuses_lattice '.element_names = []' "no Drift"
    refuses_lattice 'del(.elements.d.__class__)' "element 4 (d): __class__: expected"
    refuses_lattice '.elements.d.length = "5"' 'length: expected a finite number, found the string "5"'
    refuses_lattice '.elements.qf.knl = 1' "knl: expected an array of numbers"
    refuses_lattice '.elements.qf += {_cos_rot_s: 1, _sin_rot_s: 1}' "not the cosine and sine of one angle"
    refuses_lattice '.particle_ref.p0c = [-1]' "particle_ref: p0c: expected a positive number"
    sed 's/0.071/NaN/' "$CELL" >nan.json
    exits 2 track --lattice nan.json
    says "knl: expected a finite number, found NaN"
    head -n 4 "$CELL" >cut.json
    exits 2 track --lattice cut.json
    says "cut.json:5:1: not valid JSON"
    gzip <"$CELL" | head -c 150 >cut.gz
    exits 2 track --lattice cut.gz
    says "cut.gz: damaged gzip data"
}

@test "inputs past the limits are refused" {
    head -c 70M /dev/zero | gzip -1 >bomb.gz
    exits 2 track --lattice bomb.gz
    says "bomb.gz: unpacks to more than the limit of 64 MiB"
    truncate -s 1G huge.json
    exits 2 track --verify huge.json
    says "larger than the limit of 64 MiB"
    head -c 5M /dev/zero | tr '\0' '[' >crowd.json
    exits 2 track --lattice crowd.json
    says "limit of 4000000 JSON values"
    refuses_lattice '.element_names = [range(500001) | "d"]' "500001 elements are more than the limit of 500000"
    refuses_lattice '.elements.qf.knl = [range(32)]' "order 31 is above the limit of 30"
    exits 2 track -p 0
    exits 2 track -t 99999999999
}

@test "on OpenCL it verifies, checks itself and names the device" {
    need_opencl
    exits 0 track --device opencl --verify "$REFERENCE"
    exits 0 track --device opencl -p 70 -t 2 --json
    holds '.app.device_id == "opencl:0" and (.app.kernel | startswith("track_")) and (.app.platform | length) > 0'
    holds '.report.particle_turns == 140 and .report.check.compared > 8'
    exits 2 track --device opencl --simd avx2
    says "--simd does not apply to opencl:0"
}

@test "a device that computes nothing in the timed run gives no score" {
    need_opencl
    exits 1 faulty_opencl drop:track_8 2 track --device opencl --lattice "$CELL" -p 100 -w .
    says "wrong answer: particle 0" "alive after turn 0, but should be alive after turn 15"
    [[ ! -e summary.json ]]
}

@test "a GPU gets wider work items as the particles grow, and its answers are checked" {
    need_cuda_kernels
    exits 1 fake_cuda none track --device cuda --lattice "$CELL"
    says "kernel: track_1" "wrong answer: probe 0"
    exits 1 fake_cuda none track --device cuda --verify "$REFERENCE" -p 2000000
    says "kernel: track_4" "particle 0 disagrees with the reference"
}

@test "a device that is absent is an error, not a fall-back" {
    exits 2 track --device cuda:99
    says "there is no device cuda:99"
    never_says "particle-turns/s"
}

# conforms_on OPTION...: both published references pass.
conforms_on() {
    need_data tracking/reference.json
    for name in reference reference_hllhc15; do
        exits 0 track --verify "$DATA/tracking/$name.json" "$@"
        says "48 results agree"
    done
}

@test "it agrees with Simpletrack on the LHC and with Xtrack on the HL-LHC" {
    conforms_on --simd auto
}

@test "it agrees with both on OpenCL too" {
    need_opencl
    conforms_on --device opencl
}
