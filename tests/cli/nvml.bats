load helpers

@test "our declarations of NVML agree with NVIDIA's header" {
    local include
    for include in "${NVML_INCLUDE:-}" "${CUDA_HOME:-/usr/local/cuda}/include" /usr/include; do
        [[ ! -e $include/nvml.h ]] || break
    done
    [[ -e $include/nvml.h ]] || skip "no nvml.h: set NVML_INCLUDE to its folder"
    grep -q GetUnrepairableMemoryFlag_v1 "$include/nvml.h" || skip "$include/nvml.h is older than our declarations"
    read -ra glib < <(pkg-config --cflags glib-2.0)
    cc -fsyntax-only -w "${glib[@]}" -I "$ROOT/src" -I "$include" "$ROOT/tests/stand-ins/nvml/conforms.c"
}
