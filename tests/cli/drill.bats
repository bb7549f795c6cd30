# `make drill` needs the lab. Its scoring does not.
load helpers

@test "the drill counts a fault only if the right node and part are named, and no other" {
    python3 -B "$ROOT/tests/drill/score_test.py"
}
