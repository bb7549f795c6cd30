# seatrial suites storage --containerfile | podman build -t localhost/seatrial-storage -
ARG BASE=docker.io/library/debian:12-slim
FROM ${BASE}
RUN apt-get -qq update && apt-get -qq install -y --no-install-recommends fio && rm -rf /var/lib/apt/lists/*
USER 65532:65532
