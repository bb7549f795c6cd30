# TCP bandwidth between pairs of nodes. Without `span`, it measures the loopback of one machine.
#   seatrial run examples/iperf3.yaml -e kubernetes --image IMAGE-WITH-IPERF3
name: iperf3
repeat: {runs: 3}
timeout: 2m
workloads:
  tcp:
    span: 2
    launcher: client
    beside: [server]
    command: [iperf3, --client, "{{server}}", --port, "{{port}}", --time, "{{seconds}}", --parallel, 4, --format, m]
    matrix: {seconds: [10]}
    metrics:
      bandwidth: {match: '^\[SUM\].* ([0-9.]+) Mbits/sec +receiver', unit: Mbit/s}
  server:
    support: true
    command: [iperf3, --server, --port, "{{port}}", --forceflush]
    ready: Server listening
