# How much CPU does redis need to serve 200,000 requests a second, with 99% of them within 20 ms?
#   seatrial run examples/redis-quota.yaml
#   seatrial run examples/redis-quota.yaml -e kubernetes --image redis:7
# This redis has no password. It listens only on the address that its client is given, for a few seconds at a time.
name: redis-quota
repeat: {runs: 5, warmup: 0}
timeout: 2m
workloads:
  load:
    launcher: client
    beside: [redis]
    command: [redis-benchmark, -h, "{{server}}", -p, "{{port}}", -t, set, -n, 1500000, -c, 100, -P, 16, --csv]
    metrics:
      # A row has the test, its rate, and then the mean, least, p50, p95, p99 and greatest latency.
      p99: {match: '^"SET"(?:,"[^"]*"){5},"([^"]+)"', unit: ms, better: lower, max: 20}
      rate: {match: '^"SET","([^"]+)"', unit: req/s, min: 200000}
  redis:
    support: true
    command: [redis-server, --bind, "{{server}}", --port, "{{port}}", --protected-mode, "no", --save, ""]
    ready: Ready to accept connections
    matrix: {cpus: [250m, 500m, 1, 2]}
