# seatrial suites phoronix --containerfile | podman build -t localhost/seatrial-phoronix -
# Tests are compiled when they first run. Name the libraries that yours need in PACKAGES.
ARG BASE=docker.io/library/fedora:42
FROM ${BASE}
ARG PACKAGES=""
RUN dnf -qy install phoronix-test-suite php-cli php-xml php-process util-linux which procps-ng \
        gcc gcc-c++ make cmake autoconf automake nasm yasm patch tar bzip2 xz unzip ${PACKAGES} \
    && dnf clean all
ENV PHORONIX_STATE=/tmp/phoronix
USER 65532:65532
