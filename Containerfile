# Seatrial on NVIDIA's own cuBLAS and NCCL, with rdma-core, perftest and all of Open MPI. See docs/images.md.
#   podman build -t seatrial-gpu .
# A package installs this file, with the sources, in /usr/share/seatrial/source; give that in place of the dot.
# BASE is any Debian or Ubuntu image, such as rocm/dev-ubuntu-24.04 for AMD's GPUs. Blackwell needs CUDA 12.8 or later.
ARG BASE=docker.io/nvidia/cuda:12.9.1-runtime-ubuntu24.04

FROM ${BASE} AS build
ARG DEBIAN_FRONTEND=noninteractive
WORKDIR /source
COPY scripts/install-packages scripts/packages.txt scripts/
# NVIDIA's images set CUDA_VERSION and have their packages' repository, but no nvcc for our kernels.
RUN apt-get -qq update && apt-get -qq install -y --no-install-recommends make \
        ${CUDA_VERSION:+cuda-nvcc-$(echo "$CUDA_VERSION" | cut -d. -f1,2 | tr . -)} \
    && scripts/install-packages build
COPY . .
# Each GPU from V100 to Blackwell gets machine code, since a driver older than nvcc cannot compile its PTX.
# The packages that hold the programs' libraries have other names in each release, so dpkg is asked.
RUN make CMAKE_FLAGS="${CUDA_VERSION:+-DCUDA=ON} '-DCUDA_ARCHITECTURES=70;75;80;90;100;120'" \
    && install -D -s -t /opt/seatrial/bin $(find build -maxdepth 1 -type f -name 'seatrial*' -executable) \
    && ldd /opt/seatrial/bin/* | awk '$2 == "=>" { print "*-linux-*/" $1 }' | sort -u | xargs dpkg -S \
    | cut -d: -f1 | sort -u >/opt/seatrial/packages

FROM ${BASE}
ARG DEBIAN_FRONTEND=noninteractive
COPY --from=build /opt/seatrial /opt/seatrial
RUN apt-get -qq update && apt-get -qq install -y --no-install-recommends $(cat /opt/seatrial/packages) \
        libopenblas0-serial ocl-icd-libopencl1 openmpi-bin rdma-core ibverbs-providers perftest \
    && rm -rf /var/lib/apt/lists/* \
    && mkdir -p /etc/OpenCL/vendors && echo libnvidia-opencl.so.1 >/etc/OpenCL/vendors/nvidia.icd \
    && install -d -m 1777 /results \
    && groupadd --gid 65532 seatrial && useradd --no-log-init --uid 65532 --gid 65532 --home-dir /tmp seatrial
# NVIDIA's images set NVIDIA_VISIBLE_DEVICES=all, which on Kubernetes hands out GPUs that nobody asked for.
ENV PATH=/opt/seatrial/bin:/usr/local/nvidia/bin:${PATH} \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64:/usr/local/nvidia/lib:/usr/local/cuda/lib64 \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    NVIDIA_VISIBLE_DEVICES=void
USER 65532:65532
WORKDIR /results
ENTRYPOINT ["/opt/seatrial/bin/seatrial-workload"]
CMD []
