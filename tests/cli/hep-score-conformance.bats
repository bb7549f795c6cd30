# Against what hep-score itself did with the same configs and summaries.
# Left out of `make test`, to keep that short.
load hep-score-helpers

conform() {
    need_data hepscore
    [[ $(</proc/sys/user/max_user_namespaces) != 0 ]] || skip "one case needs user namespaces"
    exits 0 "$ROOT/tests/cli/hep-score-conformance.py" "$1" "$DATA/hepscore"
}

@test "every recorded case gives hep-score's hash, score, status, command lines and file, or corrects its defect" {
    conform live
    says "37 cases agree"
}

@test "replaying hep-score's directories gives the same" {
    conform replay
    says "30 cases agree"
}

@test "configs for 1.x give the hash and command lines of 2.0 under --compat 2.0" {
    conform newer
    says "4 cases agree"
}

@test "the built-in configs score the published HEPScore23 run" {
    need_data hepscore
    exits 0 hep-score -r -o old.json "$DATA/hepscore/hs23-v1.5/results"
    says "Config Hash: 0718925ef856be42cf925168de68e0b2521de4eb4c23c09b58509c56d0825fee" "Final result: 796.0658"
    exits 0 hep-score --compat 2.0 -r -o new.json "$DATA/hepscore/hs23-v2/results"
    says "Config Hash: 768d37add92c6223ae16841c181d0152cb6978daf4d22a1077811eb08efc92fd" "Final result: 796.0658"
}
