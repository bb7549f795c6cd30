#!/usr/bin/env bats
# Each way of installing, in a bare Debian root, as a user without root would then use it.
# tests/portable has the tarball.
# shellcheck disable=SC2016 # single-quoted text is for the shell inside
load ../cli/helpers
load debian

setup_file() {
    ((EUID == 0)) || return 0
    make -C "$ROOT" host-package BUILD="$BUILD"
    export BARE=$BATS_FILE_TMPDIR/bare
    debian_root --variant=apt --include=sudo,passwd bookworm "$BARE"
    chroot "$BARE" useradd --create-home tester
    echo 'tester ALL=(ALL) NOPASSWD: ALL' >"$BARE/etc/sudoers.d/tester"
    echo 'Defaults env_keep += "http_proxy https_proxy"' >>"$BARE/etc/sudoers.d/tester"
    cp /etc/hosts "$BARE/etc/"
    cp "$BUILD"/packages/seatrial*.deb "$BARE/opt/"
}

setup() {
    [[ ${BARE:-} ]] || skip "needs root"
    cd "$BATS_TEST_TMPDIR" && cp -a "$BARE" root
}

teardown() { rm -rf --one-file-system "$BATS_TEST_TMPDIR/root"; }

# as_tester SCRIPT: in the test's own copy of the root, from that user's home.
as_tester() {
    unshare --mount --propagation private sh -ec 'mount --bind root root
        for dir in proc sys dev; do mount --rbind /$dir root/$dir; done
        exec chroot --userspec tester:tester root env -i HOME=/home/tester PATH=/usr/local/bin:/usr/bin:/bin \
            http_proxy="${http_proxy:-}" bash -euc "cd; $1"' inside "$1"
}

scores() { says "verdict pass" && [[ $output =~ score\ +[0-9] ]]; }

@test "the .deb installs with what it needs, and keeps hep-score off the PATH" {
    exits 0 as_tester 'sudo apt-get -qq update; sudo apt-get -qq install --no-install-recommends /opt/seatrial*.deb >/dev/null
        seatrial run quick --runs 1
        if command -v hep-score; then exit 1; fi
        PATH=/usr/lib/seatrial:$PATH hep-score --help >/dev/null
        test -s /usr/share/zsh/vendor-completions/_seatrial'
    scores
}

@test "make run works in a fresh clone, and so does what make install leaves" {
    git clone -q --bare "file://$ROOT" root/opt/seatrial.git
    chown -R "$(chroot root id -u tester)" root/opt/seatrial.git
    exits 0 as_tester 'sudo apt-get -qq update; sudo apt-get -qq install --no-install-recommends git make >/dev/null
        git clone -q file:///opt/seatrial.git; cd seatrial; make run'
    scores
    exits 0 as_tester 'make -sC seatrial install-hep-score PREFIX=/usr/local DESTDIR="$HOME/stage" >/dev/null; rm -rf seatrial
        stage/usr/local/bin/hepscore --help >/dev/null
        stage/usr/local/bin/seatrial run quick --runs 1'
    scores
}

@test "the .deb has all that its Containerfile builds from" {
    dpkg -x "$BUILD"/packages/seatrial*.deb unpacked
    source=unpacked/usr/share/seatrial/source
    cmp $source/Containerfile "$ROOT/Containerfile"
    exits 0 make -C $source "$PWD/fresh/build.ninja" BUILD="$PWD/fresh" CMAKE_FLAGS=-DCUDA=OFF
    # Every input must be there for ninja to plan the build, and every header for a file to compile.
    exits 0 ninja -C fresh -t inputs all
    while read -r input; do [[ $input != "$PWD/$source"/* || -e $input ]]; done <<<"$output"
    exits 0 ninja -C fresh builtin_suites.c seatrial-shim
}

@test "the .rpm for a host without dpkg has the same programs, and needs what they load" {
    env -C "$BUILD" cpack -G RPM -B "$PWD"
    exits 0 rpm -qp --list --requires seatrial*.rpm
    says /usr/bin/seatrial-shim /usr/bin/seatrial-workload /usr/share/man/man1/seatrial.1 libopenblas.so.0 libcurl.so.4
    never_says /usr/bin/hep
}
