# `seatrial check --from`, on files as people save them.
load helpers
load check-objects

MACHINE=$ROOT/tests/stand-ins/nvml/two-gpus.xml
SEEDS=$ROOT/tests/fuzz/seeds/check-saved

# sample CODE FILE: checks one of the samples of real machines.
sample() {
    need_data "clusters/$2"
    exits "$1" seatrial check --from "$DATA/clusters/$2"
}

@test "real nodes of every kind of installation are healthy" {
    sample 0 nodes/operator-2xt4.node.json
    says "2 x Tesla-T4 (15 GiB), driver 525.60.13"
    sample 0 nodes/operator-a100-mig-mixed.node.yaml
    says "driver 520.56.06" "it offers 1 nvidia.com/mig-7g.40gb" "the host's own driver"
    never_says warn
    sample 0 nodes/bare-plugin-k3s-8gpu.node.json
    says "it offers 8 nvidia.com/gpu"
    sample 0 nodes/bare-plugin-4gpu-rdma.nodelist.json
    says "gpu-node-4: 4 GPUs"
    sample 0 nodes/dra-2x8h100.resourceslices.json
    says "gpu-node-1, gpu-node-2: 8 x NVIDIA H100 80GB HBM3" "16 allocatable"
    sample 0 nodes/operator-healthy.tables.txt
    says "the GPU Operator reports 'ready'" "on 2 nodes"
    never_says warn
}

@test "real reports of nvidia-smi get their conclusions" {
    sample 0 nvidia-smi/8xh100-r570.xml
    says "8 NVIDIA GPUs answer" "registered with the NVSwitch fabric"
    never_says warn
    sample 1 nvidia-smi/8xh100-one-throttled-r535.q.txt
    says "layer is clocks: GPU 2 (0000:75:00.0): throttled by the power brake, and by the driver for heat"
    sample 0 nvidia-smi/t4-r515.xml
    says "warn pcie GPU 0 (0000:00:1E.0): the link is x8 of x16 (serial" "Xorg (pid 675, 22 MiB), python (pid 5762"
    sample 0 nvidia-smi/a100-mig-r535.xml
    says "describes only 1 of the 4 GPUs" "in MIG mode"
    sample 0 nvidia-smi/rtx3080-r595.xml
    says "unknown ecc" "in use by processes that are not listed"
}

@test "real listings of NVLinks get their conclusions" {
    need_data health/nvidia-smi
    exits 0 seatrial check --from "$DATA/health/nvidia-smi/nvlink-status-a100.txt"
    says "8 NVIDIA GPUs answer" "all 12 NVLinks are up"
    exits 1 seatrial check --from "$DATA/health/nvidia-smi/nvlink-status-inactive.txt"
    says "layer is fabric: GPU 6 (GPU-" "no NVLink is up"
}

@test "a live driver and its saved report are judged alike" {
    need_data clusters/nvidia-smi
    local machine gpu='[.groups[0].findings[] | select(.layer | IN("driver", "ecc", "clocks", "pcie", "fabric"))]'
    for machine in "$DATA"/clusters/nvidia-smi/*.xml; do
        run seatrial check --from "$machine" --json
        jq "$gpu" <<<"$output" >saved
        NVML_MACHINE=$machine LD_LIBRARY_PATH=$BUILD/stand-ins/nvml OCL_ICD_VENDORS=/none \
            seatrial check -e native --root /none --json | jq "$gpu" | diff saved -
    done
}

@test "a BOM, CRLF, UTF-16, a banner and a pipe change nothing" {
    local file
    for file in "$SEEDS"/{list.json,list.yaml,tables.txt,report.txt} "$MACHINE"; do
        cp "$file" in
        run seatrial check --from in
        [[ $status == [01] ]]
        local clean=$output code=$status
        { printf '\xef\xbb\xbf' && sed 's/$/\r/' "$file"; } >windows
        iconv -t UTF-16 "$file" >wide
        { printf '[me@login ~]$ the command\nWarning: deprecated\n\n' && cat "$file"; } >pasted
        { echo '```' && cat "$file" && echo '```'; } >fenced
        for form in windows wide pasted fenced; do
            cp "$form" in
            exits "$code" seatrial check --from in
            [[ $output == "$clean" ]]
        done
        exits "$code" seatrial check --from - <"$file"
    done
}

@test "JSON, YAML, a server's list and separate documents say the same" {
    exits 1 seatrial check --from "$SEEDS/list.json" --json
    local expected=$output
    jq '.kind = "NodeList" | del(.items[].kind)' "$SEEDS/list.json" >server.json
    jq -c '.items[]' "$SEEDS/list.json" >lines.json
    jq '.items' "$SEEDS/list.json" >array.json
    sed -e '1,/^items:/d' -e '/^kind: List/,$d' -e 's/^- /---\n/' -e 's/^  //' "$SEEDS/list.yaml" >documents.yaml
    sed '/^[- ]/s/^/  /' "$SEEDS/list.yaml" >indented.yaml
    for file in "$SEEDS/list.yaml" server.json lines.json array.json documents.yaml indented.yaml; do
        exits 1 seatrial check --from "$file" --json
        [[ $output == "$expected" ]]
    done
}

@test "lists of 10,000 nodes are read to their last, which is sick" {
    node NAME "$H100" | python3 -c 'import json, sys, textwrap, yaml
node = json.load(sys.stdin)
sick = json.loads(json.dumps(node).replace("True", "False"))
def items(write):
    usual = write(node)
    return [usual.replace("NAME", f"gpu-{n}") for n in range(9999)] + [write(sick).replace("NAME", "last")]
listed = ",\n".join(items(lambda item: textwrap.indent(json.dumps(item, indent=4), 8 * " ")))
outer = json.dumps({"apiVersion": "v1", "items": [0], "kind": "List"}, indent=4)
open("nodes.json", "w").write(outer.replace("        0", listed))
open("nodes.yaml", "w").write("apiVersion: v1\nitems:\n" + "".join(items(lambda item: yaml.dump([item]))) + "kind: List\n")'
    iconv -t UTF-16 nodes.json >wide.json
    for file in nodes.json nodes.yaml wide.json; do
        seatrial check --from "$file" --json >result.json || (($? == 1))
        jq -e '(.nodes | length) == 10000 and .cause.nodes == ["last"]' result.json
    done
}

@test "an object beyond the limit is refused" {
    { printf '{"items": [\n{"a": "' && head -c 17000000 /dev/zero | tr '\0' x && echo '"}]}'; } >large.json
    exits 2 seatrial check --from large.json
    says "large.json:2: an object is larger than the limit of 16 MiB"
}

@test "kubectl's tables show a stuck stack" {
    exits 1 seatrial check --from "$SEEDS/tables.txt"
    says "the GPU Operator reports 'notReady'" "1 of the 2 pods of nvidia-driver-daemonset are ready" \
        "layer is driver, on b: the driver pod is down (CrashLoopBackOff)"
}

@test "a table of pods alone shows a failing validator at any moment, and an operator that is down" {
    pods() { printf '%s\n' 'NAME  READY  STATUS  RESTARTS' 'nvidia-device-plugin-daemonset-a  1/1  Running  0' "$@" >pods; }
    for row in 'cuda-validator-a  0/1  Init:'{CrashLoopBackOff,Error,0/1} 'operator-validator-a  0/1  Init:'{2/4,CrashLoopBackOff}; do
        pods "nvidia-$row  3 (20s ago)"
        exits 1 seatrial check --from pods
        says "the lowest broken layer is runtime"
    done
    pods 'gpu-operator-5d5d5d5d5-aaaaa  0/1  CrashLoopBackOff  9'
    exits 0 seatrial check --from pods
    says "warn operator the GPU Operator pod is down (CrashLoopBackOff)"
    never_says "no GPU stack"
}

@test "a bug report is read as it was packed, a part at a time, and a damaged one does not pass" {
    split -l 20 --filter=gzip "$SEEDS/bug-report.txt" >report.log.gz
    exits 0 seatrial check --from - <report.log.gz
    says "1 x NVIDIA H100 PCIe" "no link is degraded on the way to 1 GPU" "sections other than its logs"
    head -c -6 report.log.gz >cut.gz
    exits 3 seatrial check --from cut.gz
    says "cut.gz: its packed data is cut short or damaged"
}

@test "what pdsh gathered of a host in several files is one node, which --nodes and require: apply to" {
    for host in gpu1 gpu2; do
        sed "s/^/$host: /" "$SEEDS/smi-table.txt" >>smi
        sed "s/^/$host: /" "$SEEDS/ibstatus.txt" >>ports
    done
    sed -i '/^gpu2/s/4: ACTIVE/1: DOWN/' ports
    suite 'require: {nodes: 3}'
    exits 1 seatrial check suite.yaml --from ports
    says "needs 3, and 2 of"
    suite 'require: {gpus: 2, rdma_ports: 2}'
    exits 1 seatrial check suite.yaml --from smi --from ports --json
    holds '(.nodes | length) == 2 and .cause.nodes == ["gpu2"]'
    exits 0 seatrial check suite.yaml --from smi --from ports --nodes gpu1
}

@test "a text report shows memory errors, and each report in a file is a machine" {
    cat "$SEEDS/report.txt" "$SEEDS/report.txt" >two.txt
    exits 1 seatrial check --from two.txt --from "$MACHINE" --json
    holds '.cause.message == "GPU 1 (0000:37:00.0): 3 uncorrected memory errors since the driver was loaded"'
    holds '[.nodes[].status] | sort == ["fail", "fail", "pass"]'
}

@test "nothing is passed over in a ticket that holds several kinds" {
    cat "$MACHINE" "$SEEDS"/{tables.txt,list.json,report.txt} >ticket
    exits 1 seatrial check --from ticket
    says "driver 550.90.07" "notReady" "it offers 8 nvidia.com/gpu" "3 uncorrected memory errors"
}

@test "what a broken nvidia-smi prints is a broken driver" {
    echo "Failed to initialize NVML: Driver/library version mismatch" >ticket.txt
    exits 1 seatrial check --from ticket.txt
    says "the lowest broken layer is driver" "reboot"
    sed '0,/35 C/s//GPU is lost/' "$MACHINE" >lost.xml
    exits 1 seatrial check --from lost.xml
    says "GPU 0 (0000:17:00.0) has fallen off the bus"
}

@test "a file that is cut short, malformed or empty is never a pass" {
    head -n 20 "$SEEDS/list.json" >cut.json
    exits 2 seatrial check --from cut.json
    says "cut.json:21: the file ends in the middle of its JSON"
    head -n 30 "$MACHINE" >cut.xml
    exits 2 seatrial check --from cut.xml
    says "cut.xml:31: not valid XML"
    sed '9s/$/: x: y/' "$SEEDS/list.yaml" >bad.yaml
    exits 2 seatrial check --from bad.yaml
    says "bad.yaml:9: not valid YAML"
    sed 's/^ *//' "$SEEDS/report.txt" >flat.txt
    exits 2 seatrial check --from flat.txt
    says "lost their indentation"
    : >empty
    exits 2 seatrial check --from empty
    says "empty: there is nothing in it to check" "'nvidia-smi -q' or 'dmesg'"
    iconv -t UTF-16LE "$SEEDS/list.yaml" >unmarked.yaml
    exits 2 seatrial check --from unmarked.yaml
    says "unmarked.yaml: there is nothing in it to check" "save it as UTF-8"
    sed '9s/$/ oops/' "$SEEDS/list.json" >bad.json
    exits 2 seatrial check --from bad.json
    says "bad.json:9: not valid JSON"
    exits 2 seatrial check --from missing
    says "cannot read missing: No such file"
    listed </dev/null >none.json
    exits 3 seatrial check --from none.json
    says "the files show no node"
    node a | listed | jq '.metadata.continue = "more"' >page.json
    exits 3 seatrial check --from page.json
    says "only the start of a longer list"
    sed '/^kind: List/d; /name: b$/,$d' "$SEEDS/list.yaml" | head -n 30 >cut.yaml
    exits 3 seatrial check --from cut.yaml
    head -n 12 "$SEEDS/report.txt" >cut.txt
    exits 3 seatrial check --from cut.txt
    says "the report describes only 1 of the 2 GPUs"
}

@test "deep nesting and XML entities are refused" {
    printf '{"a":%.0s' {1..3000} >deep.json
    exits 2 seatrial check --from deep.json
    says "deeper than the limit of 2048 levels"
    echo '<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>' >entity.xml
    exits 2 seatrial check --from entity.xml
    says "entity.xml:1: not valid XML"
}
