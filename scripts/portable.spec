# The .rpm of the portable build. scripts/portable defines seatrial_version, and seatrial_tree, which is the tarball's.

# The files are final, and every rpm since RHEL 8's can unpack gzip.
%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none
%global _binary_payload w6.gzdio
%global _binary_filedigest_algorithm 8
# Our libraries are for seatrial alone, and the examples' interpreters are not needed to run it.
%global __requires_exclude ^libseatrial-
%global __requires_exclude_from ^/usr/share/

Name: seatrial
Version: %{seatrial_version}
Release: 1.portable
Summary: Checks and benchmarks CPU and GPU machines and clusters
License: Apache-2.0, and others in /usr/share/doc/seatrial/notices
AutoProv: no
Recommends: ca-certificates

%description
It runs suites natively, in containers, on Kubernetes, on Slurm or by ssh,
and gives a score and a verdict. This build needs only glibc 2.28 or later.

%install
mkdir -p "%{buildroot}"
cp -al "%{seatrial_tree}" "%{buildroot}/usr"

%files
/usr/bin/*
/usr/lib/seatrial
/usr/libexec/seatrial
/usr/share/seatrial
/usr/share/bash-completion/completions/*
/usr/share/zsh/site-functions/*
%doc /usr/share/doc/seatrial
%doc /usr/share/man/man1/*
