# Real rpm and dnf, on a root and on repositories that a test makes.

# dnf_in ROOT ARGUMENT...: it knows only the repositories that ROOT lists.
dnf_in() {
    local root
    root=$(realpath -m "$1")
    mkdir -p "$root/etc/yum.repos.d"
    echo '[main]' >"$root/etc/dnf.conf"
    dnf -y --noplugins --config "$root/etc/dnf.conf" --installroot "$root" --releasever 8 \
        --setopt=reposdir="$root/etc/yum.repos.d" "${@:2}"
}

# build_rpms NAME DIR <SPEC: builds into DIR. SPEC is what follows the preamble.
build_rpms() {
    local dir
    dir=$(realpath -m "$2")
    {
        printf '%s\n' "Name: $1" 'Version: 1' 'Release: 1' 'Summary: -' 'License: -' '%description'
        cat
    } >"$1.spec"
    rpmbuild --quiet -bb "$1.spec" --define "_topdir $PWD/rpmbuild" --define "_rpmdir $dir" \
        --define '__os_install_post %{nil}' --define '_build_id_links none' --define '_binary_payload w1.gzdio'
}

# rpm_of_tree NAME TREE DIR: rpm works out what those files provide and need.
rpm_of_tree() {
    printf '%s\n' %install "mkdir -p %{buildroot}; cp -a $PWD/$2/. %{buildroot}" %files '/*' | build_rpms "$1" "$3"
}

# add_repository ROOT ID DIR [ENABLED]
add_repository() {
    createrepo_c --quiet "$3"
    mkdir -p "$1/etc/yum.repos.d"
    printf '%s\n' "[$2]" "name=$2" "baseurl=file://$PWD/$3" "enabled=${4:-1}" gpgcheck=0 >"$1/etc/yum.repos.d/$2.repo"
}
