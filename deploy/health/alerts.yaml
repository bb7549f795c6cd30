# Prometheus's rules for the file that seatrial-check.service writes.
groups:
  - name: seatrial
    rules:
      - alert: NodeBroken
        expr: seatrial_check_layer == 4
        annotations:
          summary: "The layer {{ $labels.layer }} of {{ $labels.node }} fails. `seatrial check` there gives the fix."
      - alert: NodeNotJudged
        expr: seatrial_check_layer == 3
        for: 30m
        annotations:
          summary: "The layer {{ $labels.layer }} of {{ $labels.node }} cannot be read."
      # An old file would go on showing the last verdict.
      - alert: NodeCheckStale
        expr: time() - seatrial_check_time_seconds > 1800
        annotations:
          summary: "{{ $labels.instance }} has not been checked for half an hour."
