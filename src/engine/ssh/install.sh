# shellcheck shell=sh disable=SC2154,SC2317
# The ssh engine sends this to a node's sh, after the variables that install.c sets. It finds a directory in which
# programs can run, has the runner send them, and becomes the server. It needs no more than POSIX's utilities.
#
# The runner sends nothing until it is asked to, so no reader here can take bytes that were meant for the next.

say() { printf '\n%s%s\n' "$mark" "$*"; }

refuse() {
    say refuse "$@"
    exit 1
}

leave() {
    cd / || :
    [ -z "$dir" ] || rm -rf "$dir"
    dir=
}

if head -c 0 </dev/null >/dev/null 2>&1; then
    take() { head -c "$1"; }
else
    take() { dd bs=1 count="$1" 2>/dev/null; }
fi

# fetch NUMBER:SIZE:PATH...: a file that cannot be saved is still read to its end, so that another place can be tried.
fetch() {
    for file; do
        rest=${file#*:}
        say want "${file%%:*}"
        take "${rest%%:*}" | { cat 2>/dev/null >"${rest#*:}" || { cat >/dev/null; false; }; } &&
            chmod 700 "${rest#*:}" && continue
        trouble='has no room'
        return 1
    done
}

# works PROGRAM PRELOAD: the loader only warns of a library that it cannot preload, and so the output must be clean.
works() {
    said=$(LD_BIND_NOW=1 LD_PRELOAD=$2 "./$1" --version 2>&1 >/dev/null </dev/null) && [ -z "$said" ]
}

# wrap PROGRAM LOADER LIBRARY-PATH: the libraries are named to the loader alone, so that no workload inherits them.
wrap() {
    # shellcheck disable=SC2016
    printf '#!/bin/sh\nexec %s --library-path %s"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" %s "$@"\n' \
        "$dir/$2" "$3" "$dir/$1.real" >"$1" && chmod 700 "$1"
}

# settle PROGRAM PRELOAD LIBRARIES GLIBC: uses as many of the node's own libraries as will work. The node's glibc is
# tried before ours because its GPU drivers and its MPI were built for it.
settle() {
    works "$1" "$2" && return
    mv "$1" "$1.real" && mkdir "$1.libs" "$1.glibc" || return
    # shellcheck disable=SC2086
    fetch $3 || return
    { cat "$loader" >"$1.node-loader" && chmod 700 "$1.node-loader"; } 2>/dev/null &&
        wrap "$1" "$1.node-loader" "$dir/$1.libs" && works "$1" '' && return
    # shellcheck disable=SC2086
    fetch $4 || return
    wrap "$1" "$1.loader" "$dir/$1.libs:$dir/$1.glibc" || return
    said=$("./$1" --version 2>&1 </dev/null) || refuse program "$1: $said"
}

install_in() {
    trouble='cannot be written'
    case $1 in /*) ;; *) return 1 ;; esac
    case $1 in *[!A-Za-z0-9_+=.,@%/-]*) trouble='has an unusual name' && return 1 ;; esac
    mkdir -m 700 "${1%/}/$name.$$" 2>/dev/null || return
    dir=${1%/}/$name.$$
    cd "$dir" || return
    trouble='has no room'
    { printf '#!/bin/sh\n' >probe && chmod 700 probe; } 2>/dev/null || return
    trouble='does not let programs run (noexec)'
    ./probe 2>/dev/null </dev/null || return
    trouble='has no room'
    # shellcheck disable=SC2086
    fetch $programs && settle seatrial '' "$runner_libraries" "$runner_glibc" &&
        settle seatrial-workload "$workload_preload" "$workload_libraries" "$workload_glibc"
}

dir='' troubles=''
trap leave EXIT
trap 'exit 1' HUP INT PIPE TERM
for tool in uname mkdir cat chmod mv rm; do
    command -v "$tool" >/dev/null || refuse tool "$tool"
done
[ "$(uname -sm)" = "$platform" ] || refuse platform "$(uname -sm)"
if [ -n "$node_dir" ]; then
    set -- "$node_dir"
else
    set -- ${TMPDIR:+"$TMPDIR"} /tmp /var/tmp ${HOME:+"$HOME"} /dev/shm
fi
for place; do
    install_in "$place" && exec ./seatrial "$serve" -- "$@"
    troubles="$troubles${troubles:+, }$place $trouble"
    leave
done
refuse place "$troubles"
