# Runs the STAC-A2 harness on one GPU node of a cluster, and keeps its result archive:
#
#   seatrial run examples/stac-a2.yaml -o results/stac-a2
#
# The harness is licensed by STAC and is no part of seatrial. Install it on the node, and change the three
# lines marked "yours". The namespace has to allow hostPath mounts; where it does not, put the harness on a
# volume and write `claim: NAME` in place of `source:`.
#
# The archive ends up in attempts/stac-a2@0/1/results/, and also stays on the node. The verdict says only that
# the harness ran to its end: the figures are those in the archive, under STAC's rules.
name: stac-a2
engine:
  type: kubernetes
  linger: 12h # if this machine is asleep when the harness ends, `seatrial resume` has that long
repeat: {runs: 1, warmup: 0}
timeout: 12h
# The GPUs run at their highest clocks, and get their own settings back afterwards. This takes a privileged pod.
tune: {persistence: true, gpu_clock: max, gpu_memory_clock: max}
workloads:
  stac-a2:
    # yours: an image with the CUDA and R libraries that your harness needs
    image: registry.example.org/stac-a2-runtime:1
    # yours: the node that has the harness
    nodes: {names: [gpu-node-1]}
    # yours: where it is on that node
    mounts: [{source: /opt/stac-a2, target: /harness}]
    workdir: /harness
    resources: {gpus: all}
    pod:
      user: image # the harness writes into its own directory
      tolerations: [nvidia.com/gpu]
    command: |
      touch /results/.started && ./run_all.sh
      status=$?
      find . -name '*.zip' -newer /results/.started -exec cp {} /results/ \;
      ls /results/*.zip || { echo 'the harness left no new archive'; exit 1; }
      exit $status
