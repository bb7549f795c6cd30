#!/usr/bin/env bats
# The tarball and the .rpm on one machine.
load helpers
load ../cli/devices
load ../system/rpm

setup_file() { unpack; }

scores() { says "verdict pass" && [[ $output =~ score\ +[0-9] ]]; }

@test "quick runs on glibc 2.28 with no other library, and on Debian 13" {
    need_root
    exits 0 inside "$OLD" /lib64/libc.so.6
    says "release version 2.28"
    for system in "$OLD" "$DEBIAN_13"; do
        exits 0 inside "$system" seatrial run quick --runs 1
        scores
    done
}

@test "it installs as the manual says, and has every file to which its copy of the manual links" {
    cp "$BUILD"/packages/seatrial-*-portable.tar.gz .
    follows install.md
    "$ROOT/tests/links.py" seatrial/share/doc/seatrial
}

@test "the .rpm needs only glibc 2.28, offers no library, and runs where dnf has put it" {
    need_root
    rpm=$(echo "$BUILD"/packages/seatrial-*.portable.*.rpm)
    exits 0 rpm -qp --provides "$rpm"
    never_says .so
    exits 1 dnf_in root install "$rpm"
    says "nothing provides libc.so.6"

    add_old_glibc files
    rpm_of_tree glibc files repository
    add_repository root baseos repository
    bare_root root
    exits 0 dnf_in root install "$rpm"
    exits 0 inside root /usr/bin/seatrial run --runs 1 -- /usr/bin/seatrial-workload matmul --size 96 --duration 10ms
    exits 0 inside root /usr/lib/seatrial/hep-score --help
    test -s root/usr/share/man/man1/seatrial.1
    exits 0 dnf_in root remove seatrial
    [[ -z $(find root/usr -name '*seatrial*') ]]
}

@test "it has CUDA's kernels, with machine code for each GPU from the V100 on" {
    printf '%s\n' '[gpu]' rest=0 >node.ini
    exits 0 on_node patterns --device cuda --duration 1ms --json
    holds '.report.passes >= 1'
    exits 0 "$ROOT/tests/portable/cuda-images.py" "$UNPACKED/bin/seatrial-workload"
    [[ $(sort -u <<<"$output") == "70 75 80 90 100 120" ]]
    kernels=("$ROOT"/workloads/*/*.kernel)
    [[ $(wc -l <<<"$output") == "${#kernels[@]}" ]]
}

# never_met: the loader's logs show bindings among our files and among the host's, and none between the two
# but for what is glibc's, and our calls of MPI.
never_met() {
    awk -F'binding file | \\[[0-9]+\\] to | \\[[0-9]+\\]: ' '
        function ours(file) { return file ~ /seatrial[^\/]*$/ }
        NF < 4 || $4 ~ /\[GLIBC_/ || $3 ~ /\/(lib(c|m|dl|rt|pthread|resolv)\.so|ld-linux)/ { next }
        $2 == "seatrial-workload" && $4 ~ /`(MPI|ompi)_/ { next }
        ours($2) == ours($3) { seen[ours($2)]++ }
        ours($2) != ours($3) { print; met = 1 }
        END { exit met || !seen[0] || !seen[1] }' bindings.*
}

@test "the host's OpenCL and MPI get the host's hwloc, zlib and libstdc++, and never ours" {
    local logged=(env LD_DEBUG=bindings LD_DEBUG_OUTPUT="$PWD/bindings" LD_BIND_NOW=1)
    exits 0 "${logged[@]}" seatrial-workload memory --device opencl --size 1Mi --duration 1ms
    grep -q 'libpocl.* to .*/libhwloc\.so' bindings.*
    never_met
    rm bindings.*
    exits 0 mpirun --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader -np 2 \
        "${logged[@]}" seatrial-workload collective --ranks 2 -b 4 -e 4 -n 1 --json
    holds '.app.library | startswith("Open MPI")'
    grep -q 'libopen-pal.* to .*/libhwloc\.so' bindings.*
    never_met
}

@test "a site's library path does not replace our libraries, and a workload inherits nothing of them" {
    mkdir site
    for name in glib-2.0.so.0 hwloc.so.15 openblas.so.0 curl.so.4; do echo broken >site/lib$name; done
    LD_LIBRARY_PATH=$PWD/site exits 0 seatrial-workload matmul --size 96 --duration 10ms --json
    holds '.app.blas | startswith("OpenBLAS")'
    exits 0 env -u LD_LIBRARY_PATH "$UNPACKED/bin/seatrial" run --runs 1 -o out -- env
    run ! grep -r '^LD_' out/attempts
}

@test "it names no path of the builder's, and has the licence of each library" {
    run ! grep -rlaF -e "$BUILD" -e "$ROOT/src" -e seatrial/toolchains "$UNPACKED/libexec"
    cd "$UNPACKED/share/doc/seatrial/notices"
    for library in "$UNPACKED"/libexec/seatrial/lib*; do
        test -s "$(awk -v file="${library##*/}:" '$1 == file { print $2 }' README).txt"
    done
}

@test "it reads UTF-16 and UTF-32, and writes and reads a zip" {
    for encoding in UTF-16 UTF-32; do
        iconv -t $encoding <<<'{name: été, repeat: 1, workloads: {w: {command: "true"}}}' >suite.yaml
        exits 0 seatrial run suite.yaml -o $encoding
    done
    exits 0 seatrial report UTF-16 -f zip -o run.zip
    exits 0 seatrial report run.zip
    says été
}
