#!/usr/bin/env bats
# image build, without an engine. tests/engines/image.bats loads and runs the result.
load helpers
load devices
load image

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    seatrial image build >name
    mkdir layout root
    tar -C layout -xf seatrial-image.tar
    for layer in $(jq -r '.[0].Layers[]' layout/manifest.json); do tar -C root -xpf "layout/$layer"; done
}

built() { cd "$BATS_FILE_TMPDIR" || return; }
copy_programs() { mkdir bin && cp "$BUILD"/seatrial{,-shim,-workload} bin/; }

@test "every blob is named after its content, and both manifests name the image" {
    built
    [[ $(<name) =~ ^localhost/seatrial:[0-9.]+-[0-9a-f]{12}$ ]]
    for blob in layout/blobs/sha256/*; do [[ $(sha256sum <"$blob") == "${blob##*/}  -" ]]; done
    holds ".[0].RepoTags == [\"$(<name)\"]" layout/manifest.json
    holds "[.manifests[].annotations[]] | unique == [\"$(<name)\"]" layout/index.json
}

@test "the image runs as a numeric user, who can write results, and it finds an injected driver" {
    built
    config=layout/$(jq -r '.[0].Config' layout/manifest.json)
    holds '.config | .User == "65532:65532" and .Entrypoint == ["/opt/seatrial/bin/seatrial-workload"]' "$config"
    holds '.config.Env | any(test("^LD_LIBRARY_PATH=/usr/local/nvidia/lib64:.*/.singularity.d/libs"))' "$config"
    [[ $(stat -c %a root/{results,tmp,var/tmp} | sort -u) == 1777 ]]
    [[ $(<root/etc/OpenCL/vendors/nvidia.icd) == libnvidia-opencl.so.1 ]]
    [[ ! -e root/bin/sh ]]
    cmp root/opt/seatrial/bin/seatrial-shim "$BUILD/seatrial-shim"
}

@test "the same programs give the same bytes, wherever and whenever" {
    copy_programs
    umask 077
    TZ=Asia/Tokyo exits 0 bin/seatrial image build -o again.tar
    cmp again.tar "$BATS_FILE_TMPDIR/seatrial-image.tar"
    [[ $(echo again*) == again.tar ]]
}

@test "a changed program changes the name, and a missing one is explained" {
    copy_programs
    printf X | dd of=bin/seatrial-shim bs=1 seek=9 conv=notrunc
    exits 0 bin/seatrial image build
    [[ $output == localhost/seatrial:* && $output != "$(<"$BATS_FILE_TMPDIR/name")" ]]
    rm bin/seatrial-shim
    exits 3 bin/seatrial image build
    says "bin/seatrial-shim" "in one directory"
}

@test "a build that cannot be written leaves the old archive, and nothing else" {
    mkdir out
    echo old >out/image.tar
    exits 3 bash -c 'ulimit -f 1000; seatrial image build -o out/image.tar'
    says "cannot write out/image.tar: File too large"
    [[ $(cat out/*) == old && $(ls out) == image.tar ]]
    exits 3 seatrial image build -o out
    says "not a regular file"
}

@test "Open MPI goes in only when asked for, without its fabrics, and its absence is explained" {
    [[ -z $(find "$BATS_FILE_TMPDIR/root" -name '*mpi*') ]]
    exits 3 env PATH="$BUILD" seatrial image build --mpi
    says "cannot put Open MPI in the image" openmpi-bin
    command -v orterun || skip "no Open MPI 4"
    exits 0 seatrial image build --mpi
    [[ $output != "$(<"$BATS_FILE_TMPDIR/name")" ]]
    tar -xOf seatrial-image.tar "$(tar -xOf seatrial-image.tar manifest.json | jq -r '.[0].Layers[0]')" | tar -t >files
    for file in usr/bin/mpirun usr/bin/orted libmpi.so.40 mca_btl_tcp.so; do grep -q "$file\$" files; done
    run ! grep -E 'libfabric|libucp' files
}

@test "--gpu takes cuBLAS from a wheel and NCCL from an environment, and never the driver" {
    need_gpu_image
    mkdir driver wheels tmp
    made_up_library driver/libcuda.so.1
    made_up_library "wheel/nvidia/cublas/lib/libcublasLt.so.$CUDA"
    made_up_library "wheel/nvidia/cublas/lib/libcublas.so.$CUDA" "" "wheel/nvidia/cublas/lib/libcublasLt.so.$CUDA"
    (cd wheel && python3 -m zipfile -c ../wheels/nvidia_cublas-1-py3-none-any.whl nvidia)
    made_up_library "old/lib/libnccl.so.2" "NCCL version 2.9.9+cuda10.2"
    nccl="my env/lib/python3.12/site-packages/nvidia/nccl/lib/libnccl.so.2"
    made_up_library "$nccl" "NCCL version 2.27.3+cuda$CUDA.0" driver/libcuda.so.1
    TMPDIR=$PWD/tmp LD_LIBRARY_PATH=$PWD/driver exits 0 seatrial image build --gpu --cuda-from old --cuda-from wheels \
        --cuda-from "my env"
    [[ -z $(ls tmp) ]]
    # The first layer is that of every form, so a registry keeps it once.
    [[ $(layers seatrial-image.tar | head -n 1) == "$(layers "$BATS_FILE_TMPDIR/seatrial-image.tar" | head -n 1)" ]]
    mkdir root
    for layer in $(layers seatrial-image.tar | sed -n 2,3p); do tar -xOf seatrial-image.tar "$layer" | tar -C root -x; done
    cmp "$(find root -name libnccl.so.2)" "$nccl"
    cmp "$(find root -name "libcublasLt.so.$CUDA")" "wheel/nvidia/cublas/lib/libcublasLt.so.$CUDA"
    [[ -z $(find root -name 'libcuda.*') && -x root/usr/bin/ib_write_lat && -s root/etc/libibverbs.d/mlx5.driver ]]
    # NCCL opens libmlx5 by this name, and must get the very library that libibverbs has loaded.
    [[ $(readlink "$(find root -name 'libmlx5-rdmav*.so')") == */libmlx5.so.1 ]]
}

@test "all that a form of the image lacks is named at once, with how to get it" {
    exits 3 env PATH="$BUILD" seatrial image build --rdma
    says "cannot put perftest in the image: ib_write_bw is not in PATH" "install the package perftest"
    mkdir empty
    OCL_ICD_VENDORS=empty exits 3 seatrial image build --opencl
    says "cannot put an OpenCL runtime in the image"
    exits 2 seatrial image push --gpu other.tar registry.example.org/a:1
    says "an archive is pushed as it is" "give --gpu to 'image build'"
    if ! has_cuda_kernels; then
        exits 3 seatrial image build --gpu
        says "has no kernels for CUDA" --rdma
        return
    fi
    made_up_library old/libnccl.so.2 "NCCL version 2.9.9+cuda10.2"
    SEATRIAL_CUDA_FROM=empty:old exits 3 seatrial image build --gpu
    says "cannot put cuBLAS in the image: there is no libcublas.so." "in empty, old" "libnccl.so.2 will not do: it is for CUDA 10" \
        "pip download --no-deps 'nvidia-cublas" "pip download --no-deps 'nvidia-nccl-cu"
    echo torn >cut.whl
    exits 3 seatrial image build --cuda-from cut.whl
    says "cannot unpack cut.whl: it is not a wheel"
    exits 3 seatrial image build --cuda-from absent
    says "cannot read absent"
    [[ ! -e seatrial-image.tar ]]
}

@test "mistakes in usage are explained" {
    exits 2 seatrial image biuld
    says "did you mean 'image build'?"
    exits 2 seatrial image check
    says "image check needs REGISTRY/NAME:TAG"
    exits 2 seatrial image build image.tar
    says "unexpected argument 'image.tar'" "seatrial image build --help"
    exits 2 seatrial image build --json
    says "unknown option '--json'"
    exits 2 seatrial image build --name Upper
    says "lower case"
    exits 2 seatrial image check Upper --platform arm64
    says "--platform takes OS/ARCH"
    touch Image.tar
    exits 2 seatrial image push Image.tar
    says "is a file, not a place to push to"
    exits 0 seatrial image --help
    says "seatrial image check registry.example.org"
}
