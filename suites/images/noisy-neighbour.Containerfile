# seatrial suites noisy-neighbour --containerfile | podman build -t localhost/seatrial-noisy-neighbour -
ARG BASE=docker.io/library/debian:12-slim
FROM ${BASE}
RUN apt-get -qq update && apt-get -qq install -y --no-install-recommends fio stress-ng x264 && rm -rf /var/lib/apt/lists/*
USER 65532:65532
