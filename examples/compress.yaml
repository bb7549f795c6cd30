# Scores three levels of gzip, and holds each to a ratio. Try: seatrial run examples/compress.yaml
repeat: {precision: 5%, max: 10, warmup: 1}
timeout: 1m
workloads:
  gzip:
    # A pipeline's exit code is that of its last command, so gzip comes last.
    command: seq 1000000 | gzip -{{level}} >packed && size=$(wc -c <packed) && rm packed && echo "$size bytes"
    matrix: {level: [1, 6, 9]}
    metrics:
      size: {match: '([0-9]+) bytes', unit: B, better: lower, min: 1000000, max: 2500000}
      cpu_time: {reference: 0.25}
