# What healthy hardware should do. docs/expected.md explains each key, and a --hardware file has the same form.
#
# Matrix products are in GFLOP/s, bandwidths in GB/s and power in W. `peak` is the figure on the data sheet, as quoted by
# the model's `source`. `expected` is what seatrial's own workloads should measure. The floor is 60% of `expected`, unless
# `floor` is given. An expected figure that has no `source` of its own is our estimate from the peak and the power limit,
# and has not been compared with a real card.

x-sources:
  - &h200 Measured by make gpu-check on one H200
  - &hopper Measured on an H200, which has the same compute units and power limit
  - &dcgm NVIDIA/DCGM's floor for this PCI device, which is 75% of a measurement
  - &azure A little above the floor in Azure/azurehpc-health-checks
  - &mesh A third of the links, as between two GPUs of a board that has four and no switch
  - &slot For a link whose rate is not seen. The floor allows for a slot with half the card's rate
  - &rvs The floor in ROCm/ROCmValidationSuite, for the vendor's library

x-shared:
  gen3: &gen3 {peak: 15.8, expected: 12, floor: 3.5, source: *slot}
  gen4: &gen4 {peak: 31.5, expected: 25, floor: 7, source: *slot}
  gen5: &gen5 {peak: 63, expected: 52, floor: 14, source: *slot}
  a100-sxm: &a100-sxm
    fp64: {peak: 19500, expected: 17500}
    fp32: {peak: 19500, expected: 18000}
    bf16: {peak: 312000, expected: 250000}
    host_link: *gen4
    gpu_link: {peak: 300, expected: 265, source: *azure}
    gpu_link_few: {expected: 88, source: *mesh}
    all_reduce: {expected: 230, source: *azure}
    all_reduce_few: {expected: 72, source: *mesh}
    power: {expected: 400}
  hopper: &hopper-compute
    fp64: {peak: 66900, expected: 54400, source: *hopper}
    fp32: {peak: 67000, expected: 51000, source: *hopper}
    bf16: {peak: 989000, expected: 665000, source: *hopper}
    fp64_own: {expected: 13700, floor: 8500, revision: 1, source: *hopper}
    fp32_own: {expected: 32000, revision: 1, source: *hopper}
  hopper-links: &hopper-links
    host_link: *gen5
    gpu_link: {peak: 450, expected: 370, source: *azure}
    gpu_link_few: {expected: 120, source: *mesh}
    all_reduce: {expected: 465, source: *azure}
    all_reduce_few: {expected: 100, source: *mesh}
    power: {expected: 700}

models:
  T4:
    names: [Tesla T4]
    memory: 16G
    pcie: Gen 3 x16
    source: sysrqmts.com/gpus/compare
    figures:
      fp64: {peak: 250, expected: 240}
      fp32: {peak: 8100, expected: 4200, floor: 2300, source: *dcgm}
      fp16: {peak: 65000, expected: 24000, floor: 13000}
      triad: {peak: 320, expected: 244, source: *dcgm}
      host_link: *gen3
      power: {expected: 70}
  V100 PCIe:
    names: [Tesla V100-PCIE-16GB, Tesla V100-PCIE-32GB]
    memory: 16G
    pcie: Gen 3 x16
    source: sysrqmts.com/gpus/compare; io-tech.fi
    figures: &v100
      fp64: {peak: 7000, expected: 6400}
      fp32: {peak: 14000, expected: 12500}
      fp16: {peak: 112000, expected: 82000}
      triad: {peak: 900, expected: 810, source: *dcgm}
      host_link: *gen3
      power: {expected: 250}
  V100 SXM2:
    names: [Tesla V100-SXM2-16GB, Tesla V100-SXM2-32GB]
    memory: 16G
    pcie: Gen 3 x16
    links: 6 x 25 GB/s
    source: stas00/ml-engineering; io-tech.fi. Its products are held to those of the PCIe card, which is a little slower
    figures:
      <<: *v100
      all_reduce: {expected: 122, source: *azure}
      power: {expected: 300}
  A10:
    names: [NVIDIA A10]
    memory: 24G
    pcie: Gen 4 x16
    source: sysrqmts.com/gpus/compare, which has no power, and no peak but that of fp32
    figures:
      fp64: {expected: 420}
      fp32: {peak: 31200, expected: 13000, floor: 7200}
      bf16: {expected: 62000}
      triad: {peak: 600, expected: 500, source: *dcgm}
      host_link: *gen4
      power: {expected: 150}
  L4:
    names: [NVIDIA L4]
    memory: 24G
    pcie: Gen 4 x16
    source: fpsbench.com; store.sourcecode.com
    figures:
      fp64: {peak: 470, expected: 400}
      fp32: {peak: 30300, expected: 11600, source: *dcgm}
      bf16: {peak: 121000, expected: 55000, floor: 30000}
      triad: {peak: 300, expected: 250, source: *dcgm}
      host_link: *gen4
      power: {expected: 72}
  L40S:
    names: [NVIDIA L40S]
    memory: 48G
    pcie: Gen 4 x16
    source: stas00/ml-engineering; fpsbench.com
    figures:
      fp64: {expected: 1200}
      fp32: {peak: 91600, expected: 40000, source: *dcgm}
      bf16: {peak: 362000, expected: 190000}
      triad: {peak: 864, expected: 700, source: *dcgm}
      host_link: *gen4
      power: {expected: 350}
  A100 PCIe 40GB:
    names: [NVIDIA A100-PCIE-40GB, A100-PCIE-40GB]
    memory: 40G
    pcie: Gen 4 x16
    source: &a100 glennklockwood.com/garden/processors/A100; stas00/ml-engineering; thundercompute.com
    figures:
      fp64: {peak: 19500, expected: 15500}
      fp32: {peak: 19500, expected: 16000}
      bf16: {peak: 312000, expected: 200000}
      triad: {peak: 1555, expected: 1300, source: *dcgm}
      host_link: *gen4
      power: {expected: 250}
  A100 PCIe 80GB:
    names: [NVIDIA A100 80GB PCIe]
    memory: 80G
    pcie: Gen 4 x16
    source: *a100
    figures:
      fp64: {peak: 19500, expected: 16500}
      fp32: {peak: 19500, expected: 17500, source: *dcgm}
      bf16: {peak: 312000, expected: 220000}
      triad: {peak: 1935, expected: 1650}
      host_link: *gen4
      power: {expected: 300}
  A100 SXM 40GB:
    names: [NVIDIA A100-SXM4-40GB, A100-SXM4-40GB]
    memory: 40G
    pcie: Gen 4 x16
    links: 12 x 25 GB/s
    source: *a100
    figures: {<<: *a100-sxm, triad: {peak: 1555, expected: 1350}}
  A100 SXM 80GB:
    names: [NVIDIA A100-SXM4-80GB, A100-SXM-80GB]
    memory: 80G
    pcie: Gen 4 x16
    links: 12 x 25 GB/s
    source: *a100
    figures: {<<: *a100-sxm, triad: {peak: 2039, expected: 1750}}
  H100 PCIe:
    names: [NVIDIA H100 PCIe]
    memory: 80G
    pcie: Gen 5 x16
    source: stas00/ml-engineering; NVIDIA's product brief PB-11133-001
    figures:
      fp64: {expected: 34000}
      fp32: {peak: 51000, expected: 32000}
      bf16: {peak: 756000, expected: 410000}
      triad: {peak: 2000, expected: 1800}
      host_link: *gen5
      power: {expected: 350}
  H100 NVL:
    names: [NVIDIA H100 NVL]
    memory: 94G
    pcie: Gen 5 x16
    links: 300 GB/s in all, over an optional bridge
    source: stas00/ml-engineering; nvidia.com/en-us/data-center/h100, as others quote it
    figures:
      fp64: {peak: 60000, expected: 38000}
      fp32: {peak: 60000, expected: 36000}
      bf16: {peak: 835000, expected: 440000}
      triad: {peak: 3900, expected: 3300}
      host_link: *gen5
      power: {expected: 400}
  H100 SXM:
    names: [NVIDIA H100 80GB HBM3]
    memory: 80G
    pcie: Gen 5 x16
    links: 18 x 25 GB/s
    source: &h100 glennklockwood.com/garden/processors/h100; stas00/ml-engineering
    figures: {<<: [*hopper-compute, *hopper-links], triad: {peak: 3350, expected: 3000}}
  H200 SXM:
    names: [NVIDIA H200]
    memory: 141G
    pcie: Gen 5 x16
    links: 18 x 25 GB/s
    source: *h100
    figures: {<<: [*hopper-compute, *hopper-links], triad: {peak: 4800, expected: 4370, source: *h200}}
  GH200 96GB:
    names: [NVIDIA GH200 480GB, NVIDIA GH200 120GB, NVIDIA GH200 96GB HBM3]
    memory: 96G
    links: 18 x 25 GB/s
    source: &ml stas00/ml-engineering
    figures: &gh200
      <<: *hopper-compute
      triad: {peak: 4000, expected: 3500}
      host_link: {expected: 300, floor: 100, source: "An nvbandwidth log has 150 towards the host, so the floor is low"}
      gpu_link_few: {expected: 120, source: *mesh}
      all_reduce_few: {expected: 100, source: *mesh}
      power: {peak: 900, expected: 650, source: The peak is shared with the CPU}
  GH200 144GB:
    names: [NVIDIA GH200 144G HBM3e]
    memory: 141G
    links: 18 x 25 GB/s
    source: *ml
    figures: {<<: *gh200, triad: {peak: 4800, expected: 4300}}
  B200:
    names: [NVIDIA B200]
    memory: 180G
    pcie: Gen 5 x16
    links: 18 x 50 GB/s
    source: &b200 glennklockwood.com/garden/processors/B200; stas00/ml-engineering
    figures:
      fp64: {peak: 40000, expected: 35000}
      fp32: {peak: 80000, expected: 62000}
      bf16: {peak: 2250000, expected: 1350000}
      triad: {peak: 8000, expected: 6700}
      host_link: *gen5
      gpu_link: &nvlink5 {peak: 900, expected: 740}
      gpu_link_few: *nvlink5
      all_reduce: {expected: 750}
      all_reduce_few: {expected: 580}
      power: {expected: 1000}
  GB200:
    names: [NVIDIA GB200]
    memory: 186G
    links: 18 x 50 GB/s
    source: *b200
    figures:
      fp64: {peak: 45000, expected: 38000}
      fp32: {peak: 80000, expected: 66000}
      bf16: {peak: 2500000, expected: 1500000}
      triad: {peak: 8000, expected: 6900}
      host_link: {expected: 190, floor: 100}
      gpu_link_few: *nvlink5
      all_reduce_few: {expected: 640}
      power: {expected: 1200, floor: 660}
  MI250X:
    names: [gfx90a, AMD Instinct MI250X]
    units: 110
    memory: 64G
    pcie: Gen 4 x16
    links: 50 GB/s each
    source: stas00/ml-engineering; ROCm/ROCm docs/conceptual/gpu-arch. A card is two devices, and these figures are of one
    figures:
      fp64: {peak: 47850, expected: 28000}
      fp32: {peak: 47850, expected: 20000}
      bf16: {peak: 191500, expected: 110000}
      triad: {peak: 1640, expected: 1300}
      host_link: *gen4
  MI300X:
    names: [gfx942, AMD Instinct MI300X]
    units: 304
    memory: 192G
    pcie: Gen 5 x16
    links: 7 x 64 GB/s
    source: stas00/ml-engineering; ROCm/ROCm docs/conceptual/gpu-arch
    figures:
      fp64: {peak: 163400, expected: 75000, source: *rvs}
      fp32: {peak: 163400, expected: 105000, source: *rvs}
      bf16: {peak: 1307000, expected: 600000, source: *rvs}
      triad: {peak: 5300, expected: 3900}
      host_link: *gen5
      gpu_link: {peak: 64, expected: 48, source: *azure}
      all_reduce: {expected: 320, source: *azure}
      power: {expected: 750}

shares:
  host_link: {expected: 83%, floor: 48%, source: "An H200 measured 83% of Gen 5 x16. Azure's floors are 57% to 76%"}
  rdma: {expected: 95%, floor: 55%, source: "Azure's floors are 78% to 97% of the port's rate"}
  network:
    expected: 88%
    floor: 47%
    at_most: all_reduce
    source: The floor in GoogleCloudPlatform/cluster-health-scanner for eight ports of 400 Gb/s is 62%

figures:
  patterns.coverage: {expected: 97, floor: 90, source: The share of free memory that the patterns must reach}
  # Latencies are in microseconds. They depend mostly on the site's switches and cables, so the ceilings are generous.
  # Smaller faults are found by comparing nodes with each other.
  latency_infiniband: {expected: 2.5, ceiling: 10}
  latency_ethernet: {expected: 5, ceiling: 40}
  latency_efa: {expected: 16, ceiling: 60}
