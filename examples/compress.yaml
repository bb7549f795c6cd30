# Scores three levels of gzip, and holds each to a ratio. Try: seatrial run examples/compress.yaml
repeat: {precision: 5%, max: 10, warmup: 1}
timeout: 1m
workloads:
  gzip:
    command: echo "$(seq 1000000 | gzip -{{level}} | wc -c) bytes"
    matrix: {level: [1, 6, 9]}
    metrics:
      size: {match: '([0-9]+) bytes', unit: B, better: lower, max: 2500000}
      cpu_time: {reference: 0.25}
