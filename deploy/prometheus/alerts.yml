# driftmon's own alerts, as Prometheus rules. Load these only if Prometheus is to notify in place of driftmon's
# receivers: with both, each alert arrives twice. A rule knows no summary, severity or mute, so receivers say more.
groups:
  - name: driftmon-alerts
    rules:
      - alert: DistributionDrift
        expr: max by (job, monitor, feature, segment) (driftmon_alert_firing) == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.feature }} of {{ $labels.monitor }} has drifted in the segment {{ $labels.segment }}."

      - alert: DriftmonRowsUnusual
        expr: max by (job, monitor) (driftmon_rows_unusual) == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.monitor }} has far more or fewer rows than expected."

      - alert: DriftmonSchemaChanged
        expr: max by (job, monitor) (driftmon_schema_changed) == 1
        labels: {severity: warning}
        annotations:
          summary: "The columns of {{ $labels.monitor }} have changed."

      - alert: DriftmonMonitorFailing
        expr: max by (job, monitor) (driftmon_failing) == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.monitor }} cannot be checked. `driftmon status` says why."

      - alert: DriftmonDataStale
        expr: max by (job, monitor) (driftmon_stale) == 1
        labels: {severity: warning}
        annotations:
          summary: "Rows have stopped arriving in {{ $labels.monitor }}."
