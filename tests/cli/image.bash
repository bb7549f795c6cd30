# Loaded, after helpers and devices, by the tests of the forms of seatrial's own image.

# Sets CUDA to the major version that compiled this build.
need_gpu_image() {
    need_cuda_kernels
    command -v ib_write_bw >/dev/null || skip "no perftest"
    # shellcheck disable=SC2034 # used by the tests
    CUDA=$(grep -om1 'SEATRIAL_CUDA_MAJOR=[0-9]*' "$BUILD/compile_commands.json" | cut -d= -f2)
}

# made_up_library PATH [TEXT [LIBRARY]]: a shared library that holds TEXT, and needs LIBRARY.
made_up_library() {
    mkdir -p "${1%/*}"
    cc -shared -fPIC -o "$1" -Wl,--no-as-needed "-Wl,-soname,${1##*/}" "${@:3}" -x c - <<<"const char text[] = \"${2:-}\";"
}

layers() { tar -xOf "$1" manifest.json | jq -r '.[0].Layers[]'; }
