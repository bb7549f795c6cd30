#!/usr/bin/env bats
# The suites that drive other tools, against stand-ins. tests/engines/ready-suites.bats has the real ones.
# shellcheck disable=SC2016 # single-quoted text is for the stand-ins
load helpers

# PTS runs as nobody for root, who cannot enter bats's own directories.
setup() {
    WORK=$(mktemp -d)
    chmod 755 "$WORK"
    cd "$WORK" || return
    mkdir bin
    export PATH=$WORK/bin:$PATH PHORONIX_STATE=$WORK/state
}

teardown() { rm -rf "$WORK"; }

# tool NAME: makes a program of standard input.
tool() { { echo '#!/bin/sh' && cat; } >"bin/$1" && chmod 755 "bin/$1"; }

@test "each has a Containerfile for its image, and is not judged when its tool is missing" {
    ln -s /bin/sh bin/
    printf '#!/bin/sh\nexec /usr/bin/python3 -S "$@"\n' >bin/python3
    chmod +x bin/python3
    while read -r name message; do
        exits 0 seatrial suites "$name" --containerfile
        says "-t localhost/seatrial-$name " FROM
        seatrial suites "$name" | sed '/cpus: /d; /^interference/d; /^  matmul:/,/triad/d' >suite.yaml
        grep -q "localhost/seatrial-$name$" suite.yaml
        exits 3 env PATH="$WORK/bin" "$BUILD/seatrial" run suite.yaml --runs 1
        says "$message" "verdict not-judged"
    done <<'END'
phoronix phoronix-test-suite is not installed
openalpr alpr is not installed
tensorflow pip install tensorflow
storage fio is not installed
noisy-neighbour x264 is not installed
END
    exits 2 seatrial suites quick --containerfile
    says "has no Containerfile"
}

@test "phoronix turns uploads off, gives the core count, and believes only the result file" {
    tool phoronix-test-suite <<'END'
cd "$PTS_USER_PATH_OVERRIDE" && touch core.pt2so
grep -qE '(Upload|Usage)[A-Za-z]*>TRUE' user-config.xml && exit
[ "$1" = batch-run ] && grep -q '<NoInternetCommunication>TRUE' user-config.xml || exit
value=$NUM_CPU_CORES
case $2 in pts/unknown) exit ;; pts/broken) value= ;; pts/partial) echo "pts/other is not installed." ;; esac
mkdir -p test-results/seatrial
echo "<PhoronixTestSuite><Result><Identifier>$2</Identifier><Data><Entry><Identifier>seatrial</Identifier>
<Value>$value</Value></Entry></Data></Result></PhoronixTestSuite>" >test-results/seatrial/composite.xml
END
    exits 1 seatrial run phoronix --runs 1 --sweep threads=7 --json --sweep 'test=pts/good,pts/unknown,pts/broken,pts/partial,a;b,./none'
    holds '[.cases[].verdict] == ["pass", "fail", "fail", "fail", "not-judged", "not-judged"] and .cases[0].metrics.good.value == 7'
    says "pts/unknown gave no result" "broken has no result" "PTS left out part of pts/partial" \
        "'a;b' is not a test's name" "none is not a test profile"
}

# As pts_test_option.php has it: a number is first a position, then a name, and anything else is the last entry.
@test "phoronix fails when PTS runs another option than the one that was asked for" {
    cp -r "$ROOT/tests/fixtures/phoronix/counter" .
    cp -r counter numeric
    sed -i 's/>Ten</>1</; s/>Twenty</>2</' numeric/test-definition.xml
    tool phoronix-test-suite <<'END'
cd "$PTS_USER_PATH_OVERRIDE" && touch core.pt2so
names=$(sed -n 's/.*<Name>\(.*\)<.Name>.*/\1/p' "test-profiles/$2/test-definition.xml")
answer=$(echo "$PRESET_OPTIONS" | sed 's/;.*//; s/.*=//')
case $answer in
0 | 1) ran=$(echo "$names" | sed -n "$((answer + 1))p") ;;
*) ran=$(echo "$names" | grep -Fx "$answer" || echo "$names" | tail -n 1) ;;
esac
mkdir -p test-results/seatrial
echo "<PhoronixTestSuite><Result><Identifier>$2</Identifier><Description>Factor: $ran</Description>
<Data><Entry><Value>5</Value></Entry></Data></Result></PhoronixTestSuite>" >test-results/seatrial/composite.xml
END
    exits 1 seatrial run phoronix --runs 1 --sweep test=./counter --json \
        --sweep 'options=counter.factor=Ten,counter.factor=0,counter.factor=Tw,counter.factor=9,counter.factor=Ten;counter.size=Ten'
    holds '[.cases[].verdict] == ["pass", "pass", "fail", "fail", "fail"]'
    says "PTS did not run counter.factor=Tw, but: Factor: Twenty"
    exits 1 seatrial run phoronix --runs 1 --sweep test=./numeric --sweep options=numeric.factor=1
    says "PTS did not run numeric.factor=1, but: Factor: 2"
}

@test "openalpr fails when alpr skips an image or falls back to the CPU" {
    tool alpr <<'END'
grep -q lbpgpu used.conf && echo "Error: GPU detector requested, but GPU extensions are not compiled." >&2
while read -r image; do
    width=640
    case $image in *skipped*) continue ;; *damaged*) width=0 ;; esac
    echo "{\"epoch_time\":1,\"regions_of_interest\":[{\"width\":$width,\"height\":$width}],\"processing_time_ms\":$(cat "$image"),\"results\":[]}"
done
END
    mkdir 'my cars' damaged skipped empty
    echo 10 | tee 'my cars/a.JPG' 'my cars/notes.txt' 'my cars/._a.jpg' damaged/a.jpg skipped/a.jpg
    echo 30 >'my cars/b c.png'
    seatrial suites openalpr | sed '/cpus: /d; s/, warmup: 1//' >suite.yaml
    exits 0 seatrial run suite.yaml --runs 1 --sweep 'images=my cars' --json
    holds '[.cases[].metrics | [.images.value, .images_per_second.value, .latency_p99.value]] == [[2, 50, 30], [2, 50, 30]]'
    exits 1 seatrial run suite.yaml --runs 1 --sweep 'images=my cars' --sweep detector=lbpgpu,lbp
    says "fell back to the CPU" "has no detector 'lbp'"
    exits 1 seatrial run suite.yaml --runs 1 --sweep detector=lbpcpu --sweep images=damaged,skipped,empty,none
    says "cannot decode $WORK/damaged/a.jpg" "only 0 of the 1 images" "holds no JPEG" "there is no folder $WORK/none"
    never_says ": pass"
}

@test "tensorflow refuses to train on the CPU when a GPU was asked for" {
    mkdir modules
    echo 'import sys, unittest.mock; sys.modules[__name__] = unittest.mock.MagicMock()' |
        tee modules/numpy.py >modules/tensorflow.py
    seatrial suites tensorflow | sed 's/--gpus={{gpus}}/--gpus=1/' >suite.yaml
    PYTHONPATH=$WORK/modules exits 1 seatrial run suite.yaml --sweep depth=8,9
    says "TensorFlow finds no GPU" "depth is 9, and must be 6n+2"
}
