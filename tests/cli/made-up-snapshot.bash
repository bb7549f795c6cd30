# Alters the snapshot of tests/made_up_snapshot.py, to inject faults.
# shellcheck disable=SC2154 # bats sets output

setup_file() { "$ROOT/tests/made_up_snapshot.py" healthy >"$BATS_FILE_TMPDIR/healthy"; }

# altered NAME EDITS: prints that snapshot as NAME's. EDITS are separated by semicolons. KEY=TEXT sets an item, -PATTERN
# removes those whose keys match, and ~OLD~NEW replaces a pattern on every line. In a key, pci/, ib/ and net/ stand for
# the directories of PCI devices, RDMA devices and interfaces.
altered() {
    local edits=${2//pci\//\/sys\/bus\/pci\/devices\/0000:}
    edits=${edits//ib\//\/sys\/class\/infiniband\/}
    awk -v name="$1" -v list="${edits//net\//\/sys\/class\/net\/}" '
        NR == 1 {
            print "seatrial snapshot 1 " name
            for (i = split(list, edits, / *; */); i > 0; i--) {
                if (edits[i] ~ /^-/) gone[substr(edits[i], 2)]
                else if (edits[i] ~ /^~/) { split(edits[i], parts, "~"); swaps[parts[2]] = parts[3] }
                else if (sign = index(edits[i], "=")) {
                    set[substr(edits[i], 1, sign - 1)]
                    print "read " substr(edits[i], 1, sign - 1) " = " substr(edits[i], sign + 1)
                }
            }
            next
        }
        !/^\|/ { skip = $2 in set; for (pattern in gone) if ($2 ~ pattern) skip = 1 }
        !skip { for (old in swaps) gsub(old, swaps[old]); print }' "$BATS_FILE_TMPDIR/healthy"
}

# finds LAYER STATUS TEXT [NODE]: the last check's JSON has that finding. With the status "clean", LAYER has no warning or
# failure. With NODE, that is true of the node of that name.
finds() {
    jq -e --arg layer "$1" --arg status "$2" --arg text "$3" --arg node "${4:-}" '
        [.groups[] | select($node == "" or (.nodes | index($node))) | .findings[] | select(.layer == $layer)]
        | if $status == "clean" then all(.status | IN("pass", "unknown")) and ($text == "" or any(.message | contains($text)))
          else any(.status == $status and (.message | contains($text))) end' <<<"$output" >/dev/null && return
    echo "missing: $*"
    jq -c '.groups[] | .nodes, (.findings[] | select(.status != "pass") | [.layer, .status, .message])' <<<"$output"
    return 1
}

# each_case LAYER: each line of the input is STATUS|EDITS|TEXT, for a check of one node.
each_case() {
    local wanted edits text code
    while IFS='|' read -r wanted edits text; do
        echo "case: $edits"
        altered node "$edits" >snapshot
        [[ $wanted == fail ]] && code=1 || code=0
        exits "$code" seatrial check --from snapshot --json
        finds "$1" "$wanted" "$text"
    done
}
