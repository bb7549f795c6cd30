name: gke-a3-nccl
description: NCCL's all-gather between pairs of GKE's A3 Mega nodes, over GPUDirect-TCPXO.
engine: kubernetes
repeat: {runs: 3, warmup: 0}
timeout: 15m
workloads:
  all-gather:
    image: us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpxo/nccl-plugin-gpudirecttcpx-dev:v1.0.15
    network: tcpxo
    nodes: cloud.google.com/gke-accelerator=nvidia-h100-mega-80gb
    span: 2
    launcher: mpi
    copies: 8
    resources: {gpus: 8}
    command: [/third_party/nccl-tests-mpi/build/all_gather_perf,
              -b, 1M, -e, 1G, -f, 2, -g, 1, -w, 5, --iters, 20, -c, 1]
    # MPI only sets the ranks up, and has to keep off the GPUs' NICs.
    env:
      OMPI_MCA_btl: tcp,self
      OMPI_MCA_btl_tcp_if_include: eth0
      OMPI_MCA_oob_tcp_if_include: eth0
    reader: nccl-tests
    metrics:
      # A healthy pair gives about 180 GB/s, and one that has fallen back to plain TCP about 4.
      busbw_1GiB: {min: 150}
      ranks: {min: 16, max: 16}
