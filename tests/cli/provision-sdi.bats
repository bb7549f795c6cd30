#!/usr/bin/env bats
# `seatrial provision sdi-plan`.
load helpers
load check-objects

CATALOG=$ROOT/tests/fixtures/sdi-catalog.json
export KUBECONFIG=/dev/null

edit() { seatrial provision sdi-plan --plan train "$@"; }

refuses() {
    exits 2 "${@:2}"
    says "$1"
    [[ -z $output ]]
}

@test "it writes the bytes of the published procedure" {
    need_data clusters/sdi
    seatrial provision sdi-plan "$DATA/clusters/sdi/constructed-catalog.json" --plan advanced --gpus 1 \
        -l nvidia.com/gpu.present=true,nvidia.com/gpu.product=Tesla-V100-PCIE-32GB >value
    [[ $(<value) == "$(<"$DATA/clusters/sdi/constructed-catalog.edited.b64")" ]]
    base64 -d value | cmp - "$DATA/clusters/sdi/constructed-catalog.edited.json"
}

@test "one plan changes, all else keeps its place, and a second edit changes nothing" {
    exits 0 edit "$CATALOG" --gpus 4 -l a.io/b=c,d=
    says '- nodeSelectors: {"old":"1"}' '- requestSpec.gpu: "2" + requestSpec.gpu: ""' '+ limitSpec.gpu: "4"' vctl
    echo "$output" >value
    cmp <(base64 -d value) <(jq -c '.resourcePlans[1] |= (del(.nodeSelectors)
        | .requestSpec += {gpu: "", nodeSelectors: {"a.io/b": "c", d: ""}} | .limitSpec = {gpu: "4"})' "$CATALOG")
    exits 0 edit - --gpus 4 -l a.io/b=c,d= <value
    says 'has these settings already'
    [[ $output == "$(<value)" ]]
    exits 0 edit value -l '' --json
    holds '.resourcePlans[1].requestSpec.nodeSelectors == {}'
}

@test "a catalog reads the same however it was saved" {
    base64 "$CATALOG" | sed 's/$/\r/' >wrapped
    base64 -w0 "$CATALOG" | tr -d = | iconv -t UTF-16 >wide
    printf '\xef\xbb\xbf\n' | cat - "$CATALOG" >marked
    for file in wrapped wide marked; do
        exits 0 edit "$file"
        [[ $output == "$(edit "$CATALOG")" ]]
    done
}

@test "what could damage the catalog is refused, and nothing is printed" {
    refuses 'standard input is empty' edit - </dev/null
    refuses 'standard input:1: this is neither' edit - <<<'Error: not logged in'
    refuses 'nor the base64 of one' edit - <<<'Unauthorized'
    refuses '(decoded):' edit - < <(base64 -w0 "$CATALOG" | head -c 100)
    refuses 'expected an array, found null' edit - <<<'{"resourcePlans": null}'
    refuses 'limitSpec: expected an object' edit - <<<'{"resourcePlans": [{"resourcePlanId": "train", "limitSpec": "x"}]}'
    refuses 'no plans at all' edit - <<<'{"resourcePlans": [null]}'
    refuses "did you mean 'train'" edit "$CATALOG" --plan Train
    refuses '--gpus' edit "$CATALOG" --gpus 0.5
    refuses 'has a twice' edit "$CATALOG" -l a=1,a=2
    for selector in a a==b a=b=c 'a!=b' =b 'a=1,' 'a=1, b=2' 'a=b c' A.io/b=c a/b/c=d; do
        refuses "is not a label's KEY=VALUE" edit "$CATALOG" -l "$selector"
    done
}

@test "the check wants one node that satisfies all of the plan" {
    local good="$H100"' | .status.allocatable.memory = "500Gi"'
    {
        node plain
        node few "$good | gpus(8; 1)"
        node small "$good"' | .status.allocatable.memory = "31Gi"'
        node down "$good"' | .status.conditions[0].status = "Unknown"'
        node held "$good | .spec.unschedulable = true"
        node apart "$good"' | .spec.taints = [{key: "team", effect: "NoSchedule"}]'
    } | listed >nodes.json
    exits 1 edit "$CATALOG" --gpus 2 --from nodes.json
    [[ -z $output ]]
    says 'plain lacks the label nvidia.com/gpu.present=true' 'few has less than "2" of nvidia.com/gpu' \
        'small has less than "32Gi" of memory' 'down is not Ready' 'held is cordoned' 'apart has the taint team'
    exits 0 edit "$CATALOG" --gpus 1 --from nodes.json
    says '1 of 6, such as few'
    refuses 'there is no node in it' edit "$CATALOG" --from "$CATALOG"
    exits 3 edit "$CATALOG" --check
    [[ -z $output ]]
}
