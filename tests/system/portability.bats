#!/usr/bin/env bats
# Builds with conda-forge's compilers and libraries, which stand on glibc 2.28.
load ../cli/helpers

TOOLS=${XDG_CACHE_HOME:-$HOME/.cache}/seatrial/toolchains

# conda PLATFORM NAME PACKAGE...
conda() {
    [[ -d $TOOLS/$2/conda-meta ]] || CONDA_OVERRIDE_GLIBC=2.28 \
        micromamba create -qy -p "$TOOLS/$2" --platform "$1" --override-channels -c conda-forge "${@:3}"
}

# build PLATFORM PROCESSOR: into ./build.
build() {
    conda linux-64 "gcc-$2" "gcc_impl_$1=13" "sysroot_$1=2.28"
    conda "$1" "libraries-$2" glib jansson yaml zlib libhwloc expat libarchive libcurl libopenblas \
        libxml2-devel liblzma-devel
    LIBRARIES=$TOOLS/libraries-$2
    PKG_CONFIG_LIBDIR=$LIBRARIES/lib/pkgconfig cmake -S "$ROOT" -B build -G Ninja -DCUDA=OFF -DWERROR=ON \
        -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR="$2" -DCMAKE_C_COMPILER_LAUNCHER= \
        -DCMAKE_C_COMPILER="$TOOLS/gcc-$2/bin/$2-conda-linux-gnu-gcc" -DCMAKE_C_FLAGS=-g0 \
        -DCMAKE_EXE_LINKER_FLAGS="-Wl,-rpath,$LIBRARIES/lib -Wl,--allow-shlib-undefined"
    cmake --build build
}

@test "it builds against glibc 2.28, and runs" {
    build linux-64 x86_64
    newest=$(objdump -T build/seatrial{,-workload} | grep -o 'GLIBC_2[0-9.]*' | sort -V | tail -n 1)
    [[ $(printf '%s\n' "$newest" GLIBC_2.28 | sort -V | tail -n 1) == GLIBC_2.28 ]]
    exits 0 build/seatrial run --runs 2 -- build/seatrial-workload track -p 100 -t 1
}

@test "it cross-compiles for aarch64, where every workload verifies" {
    build linux-aarch64 aarch64
    arm() { exits 0 qemu-aarch64 -cpu cortex-a72 -L "$TOOLS"/gcc-aarch64/*/sysroot build/seatrial-workload "$@"; }
    arm track --verify "$ROOT/tests/fixtures/track/reference.json"
    arm track -p 48 -t 1
    arm matmul --size 96 --duration 200ms
    arm memory --size 1Mi --duration 200ms
    arm risk --verify
    exits 0 qemu-aarch64 -L "$TOOLS"/gcc-aarch64/*/sysroot build/seatrial validate "$ROOT/examples/compress.yaml"
}
