#!/usr/bin/env bats
# Builds for another processor than this one's. Its libraries are kept between runs. tests/portable has older systems.
# shellcheck disable=SC2016 # single-quoted text is for sh and awk
load ../cli/helpers
load debian

TOOLS=${XDG_CACHE_HOME:-$HOME/.cache}/seatrial/toolchains

# build CMAKE-FLAG...: into ./build.
build() {
    cmake -S "$ROOT" -B build -G Ninja -DCUDA=OFF -DCMAKE_SYSTEM_NAME=Linux "$@"
    cmake --build build
}

@test "it cross-compiles for aarch64, where every workload verifies" {
    ((EUID == 0)) || skip "needs root"
    local arm64=$TOOLS/arm64 lib=$TOOLS/arm64/usr/lib/aarch64-linux-gnu
    if [[ ! -e $lib/libopenblas.so.0 ]]; then
        rm -rf "$arm64" && mkdir -p "$arm64"
        debian_root --variant=extract --architectures=arm64 bookworm "$arm64" \
            --include="$(awk '$1 == "build" && $2 ~ /^(lib|zlib)/ { print $2 }' "$ROOT/scripts/packages.txt" | paste -sd,)"
        # No package's script has run, and absolute links would lead out of the root.
        find "$arm64" -lname '/*' -exec sh -c 'ln -sfn "$0$(readlink "$1")" "$1"' "$arm64" {} \;
        ln -s openblas-serial/libopenblas.so.0 "$lib/"
    fi
    PKG_CONFIG_SYSROOT_DIR=$arm64 PKG_CONFIG_LIBDIR=$lib/pkgconfig:$arm64/usr/share/pkgconfig build -DWERROR=ON \
        -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_SYSROOT="$arm64" \
        -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER
    arm() { exits 0 qemu-aarch64 -cpu cortex-a72 -L "$arm64" "build/$1" "${@:2}"; }
    arm seatrial-workload track --verify "$ROOT/tests/fixtures/track/reference.json"
    arm seatrial-workload track -p 48 -t 1
    arm seatrial-workload matmul --size 96 --duration 200ms
    arm seatrial-workload memory --size 1Mi --duration 200ms
    arm seatrial-workload risk --verify
    arm seatrial validate "$ROOT/examples/compress.yaml"
}
