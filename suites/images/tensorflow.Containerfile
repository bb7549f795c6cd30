# seatrial suites tensorflow --containerfile | podman build -t localhost/seatrial-tensorflow -
# For NVIDIA's GPUs, add --build-arg 'PACKAGE=tensorflow[and-cuda]'.
ARG BASE=docker.io/library/python:3.12-slim
FROM ${BASE}
ARG PACKAGE=tensorflow
RUN pip install --no-cache-dir "${PACKAGE}"
ENV HOME=/tmp NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 65532:65532
