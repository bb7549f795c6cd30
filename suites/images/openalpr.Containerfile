# The build's context is your folder of images, which goes in with the program:
# seatrial suites openalpr --containerfile | podman build -t localhost/seatrial-openalpr -f - FOLDER
# Later releases of Ubuntu and Debian have no openalpr.
ARG BASE=docker.io/library/ubuntu:18.04
FROM ${BASE}
ARG DEBIAN_FRONTEND=noninteractive
# This build looks for its character models one folder above where the package puts them.
RUN apt-get -qq update && apt-get -qq install -y --no-install-recommends openalpr && rm -rf /var/lib/apt/lists/* \
    && cd /usr/share/openalpr/runtime_data/ocr && ln -s tessdata/*.traineddata .
COPY --chown=65532:65532 . /data/images
ENV ALPR_DATA=/data
USER 65532:65532
