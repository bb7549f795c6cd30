#!/usr/bin/env bats
# scripts/install-packages with real dnf. The repositories are made up: their packages are empty, and have only the
# names and places of the real ones.
load ../cli/helpers
load rpm

BASE='gcc cmake pkgconf-pkg-config glib2-devel jansson-devel libxml2-devel libicu-devel libcurl-devel ca-certificates
    jq unzip openmpi openmpi-devel iperf3 procps-ng openssl python3-jsonschema python3-pyyaml stress-ng fio
    ocl-icd=libOpenCL.so.1()(64bit)'
BUILDER='glibc-static ninja-build libyaml-devel hwloc-devel libarchive-devel opencl-headers blas-devel'
EXTRA='bats sysbench hyperfine'
RELEASE_8='zlib-devel openblas=libopenblas.so.0()(64bit)'
RELEASE_10='zlib-ng-compat-devel=zlib-devel openblas openblas-serial=libopenblas.so.0()(64bit)'

# empty_rpms DIR 'NAME[=PROVIDED]...'
empty_rpms() {
    local package name
    for package in $2; do
        name=${package%=*}
        printf '%s\n' "%package -n $name" 'Summary: -' "Provides: ${package#*=}" "%description -n $name" "%files -n $name"
    done | build_rpms empty "$1"
}

# The script sees no apt-get, and a dnf and an rpm that work on ./root.
setup() {
    ((EUID == 0)) || skip "needs root"
    cd "$BATS_TEST_TMPDIR" && mkdir bin && ln -s "$(command -v id)" "$(command -v dirname)" bin/
    printf '%s\n' '#!/bin/bash' "PATH=$(printf %q "$PATH")" "$(declare -f dnf_in)" "dnf_in $PWD/root \"\$@\"" >bin/dnf
    printf '%s\n' '#!/bin/sh' "PATH=$(printf %q "$PATH") exec rpm --root $PWD/root \"\$@\"" >bin/rpm
    chmod +x bin/{dnf,rpm}
}

install_packages() { PATH=$PWD/bin "$ROOT/scripts/install-packages" "$@"; }
has() { bin/rpm -q "$@"; }

@test "AlmaLinux 8 builds with PowerTools, and gets EPEL only for the tests" {
    empty_rpms base "$BASE $RELEASE_8" && empty_rpms builder "$BUILDER" && empty_rpms extra "$EXTRA"
    add_repository release epel extra && rpm_of_tree epel-release release base
    add_repository root baseos base && add_repository root powertools builder 0
    exits 0 install_packages build
    has openblas glibc-static
    run ! has epel-release

    exits 0 install_packages build test
    says "adding the repository EPEL, for: bats"
    has bats sysbench blas-devel
    [[ $stderr == *"will fail:"*pocl* ]]
    grep -qx enabled=0 root/etc/yum.repos.d/powertools.repo
}

@test "RHEL 10 stops without CRB, finds it under a cloud's name, and says where bats is" {
    empty_rpms base "$BASE $RELEASE_10" && empty_rpms builder "$BUILDER"
    add_repository root baseos base
    exits 1 install_packages build test
    says "dnf could not install: glibc-static" CRB

    add_repository root rhui-codeready-builder-for-rhel-10-x86_64-rhui-rpms builder 0
    mkdir forbidden && add_repository root codeready-builder-for-rhel-10-x86_64-eus-rpms forbidden 0 && rm -r forbidden
    exits 0 install_packages build test
    has openblas-serial glibc-static
    says "will fail: bats" "install epel-release"
}

@test "Fedora has everything in one repository, and a second call does nothing" {
    empty_rpms all "$(awk '$1 ~ /^(build|test)$/ && $3 != "-" { print "p" NR "=" $3 }' "$ROOT/scripts/packages.txt")"
    add_repository root fedora all
    exits 0 install_packages build test
    has --whatprovides bats pocl
    never_says EPEL
    exits 0 install_packages build test
    [[ -z $output$stderr ]]
}
