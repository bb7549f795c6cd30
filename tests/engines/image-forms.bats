#!/usr/bin/env bats
# The forms of seatrial's own image for GPUs and OpenCL, in the real engines.
load helpers
load ../cli/devices
load ../cli/gpu-machine
load ../cli/image

DRIVER=/usr/local/nvidia/lib64/libcuda.so.1

# on_gpu CODE COMMAND...: as exits, on a machine with one GPU, whose CDI spec mounts the stand-in driver.
on_gpu() {
    need_no_real_gpu
    [[ -e tree ]] || nvidia_machine tree 1
    mkdir -p /etc/cdi
    cat >/etc/cdi/stand-in.json <<END
{"cdiVersion": "0.5.0", "kind": "nvidia.com/gpu", "devices": [{"name": "$(uuid_of 0)", "containerEdits": {"env": ["GIVEN=1"]}},
   {"name": "0", "containerEdits": {"env": ["GIVEN=1"]}}],
 "containerEdits": {"deviceNodes": [{"path": "/dev/nvidia0", "type": "c", "major": 1, "minor": 3}],
   "mounts": [{"hostPath": "$BUILD/stand-ins/cuda/libcuda.so.1", "containerPath": "$DRIVER", "options": ["ro", "bind"]}]}}
END
    SEATRIAL_SYSROOT=$PWD/tree exits "$@"
}

@test "the real cuBLAS, NCCL and perftest load in the image that --gpu makes" {
    need_gpu_image
    run seatrial image build --gpu -o gpu.tar --name localhost/image-forms:gpu
    [[ $output != *"there is no lib"* ]] || skip "no cuBLAS or no NCCL"
    podman load -qi gpu.tar
    rm gpu.tar
    inside=(podman run --rm --network none -v "$BUILD/stand-ins/cuda/libcuda.so.1:$DRIVER:ro")
    # Each gets as far as its first call into the driver, which the stand-in does not satisfy.
    run "${inside[@]}" localhost/image-forms:gpu matmul --device cuda --size 64
    says "cannot start cuBLAS: cublasCreate_v2: the library was not initialized"
    run "${inside[@]}" localhost/image-forms:gpu collective --device cuda -e 1K
    [[ $output =~ nccl[A-Za-z]+:\  ]]
    never_says "cannot load NCCL"
    run "${inside[@]}" --entrypoint ib_write_bw localhost/image-forms:gpu --version
    says "Version: "
    podman rmi localhost/image-forms:gpu
}

@test "a GPU's run gets CUDA's libraries in its image, is not judged where the host has none, and resumes in one that has" {
    need_gpu_image
    mkdir empty toolkit
    cp "$BUILD"/stand-ins/cuda/libcublas.so.* "toolkit/libcublas.so.$CUDA"
    # Like the real one, it says which CUDA it is for.
    LC_ALL=C sed "s/+cuda[0-9][0-9]/+cuda$CUDA/g" "$BUILD/stand-ins/cuda/libnccl.so.2" >toolkit/libnccl.so.2
    cat >suite.yaml <<'END'
engine: {type: podman}
repeat: 1
workloads:
  nccl: {builtin: collective, resources: {gpus: 1}, args: [--device, cuda, -e, 1K, -n, 2]}
END
    SEATRIAL_CUDA_FROM=empty on_gpu 3 seatrial run suite.yaml -o lacking
    says "warning: cannot put NCCL in the image" "cannot load NCCL" "seatrial image push --gpu"

    SEATRIAL_CUDA_FROM=toolkit on_gpu 0 seatrial run suite.yaml -o whole --json
    says "loading localhost/seatrial:"
    image=$(jq -r '.cases[0].image' <<<"$output")
    on_gpu 0 seatrial resume lacking --builtin-image "$image" --json
    never_says loading
    holds ".cases[0].image == \"$image\""
}

# The commands are those of the guide. Both engines then run a builtin, and apptainer in the image that the guide made.
@test "the guide to scoring a grid node works, and a builtin on OpenCL gets PoCL in its image" {
    [[ -e /etc/OpenCL/vendors/pocl.icd ]] || skip "no PoCL"
    # Old lines in this machine's kernel log must not fail the check.
    SLURM_CPUS_PER_TASK=1 follows guide-grid.md --replace 'check -e apptainer' 'check -e apptainer --since 1s' \
        --varies '.*WARNING.*'
    holds '.benchmarks.track | .app.platform == "Portable Computing Language"
           and ([.run0, .run1, .run2 | .report."wl-scores".track] | min > 0)' out/HEPscore_*/Tracking.json
    holds '.status == "success" and (.score / .seatrial.cores.value / .seatrial.score_per_core - 1 | fabs) < 1e-9
           and (.score - ."wl-scores".track.track | fabs) < 0.001' out/HEPscore_*/Tracking.json
    jq -s . tracking.ndjson >documents
    holds '.[0] | .tag_site == "example" and .verdict == "pass" and .score_per_core > 0' documents

    # Another user of the node needs no root, although root's run has left PoCL's cache in the shared /tmp.
    sed 's/particles: 2000/particles: 64/; s/repetitions: 3/repetitions: 1/' tracking.yaml >short.yaml
    cp "$BUILD"/seatrial{,-shim} .
    exits 0 as_nobody ./seatrial hep-score -f short.yaml unprivileged

    # An engine argument reaches apptainer, and a slot reaches the workload inside.
    mkdir no-drivers
    exits 2 seatrial hep-score -f tracking.yaml --engine-args "-B $PWD/no-drivers:/etc/OpenCL/vendors" hidden
    says "no OpenCL driver offers a device"
    sed 's/device: opencl, particles: 2000/particles: 64/' tracking.yaml >cpu.yaml
    SLURM_CPUS_PER_TASK=1 exits 0 seatrial hep-score -f cpu.yaml slot
    holds '.benchmarks.track.run_info.threads == 1 and .seatrial.score_per_core == .score' slot/HEPscore_*/Tracking.json

    echo '{repeat: 1, workloads: {track: {builtin: track, args: [--device, opencl, --particles, 64, --turns, 1]}}}' >suite.yaml
    for engine in podman 'apptainer --builtin-image ./images/track:v1'; do
        # shellcheck disable=SC2086 # it is several words
        exits 0 seatrial run suite.yaml -e $engine -o "${engine%% *}" --json
        holds '.cases[0].metrics.track.value > 0'
        grep -q "Portable Computing Language" "${engine%% *}"/attempts/track*/1/output.log
    done
}
