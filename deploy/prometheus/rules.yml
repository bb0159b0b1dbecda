# What driftmon cannot say of itself. It sends the alerts about its monitors on its own, so their rules are
# apart, in alerts.yml. Every rule gives one alert however many replicas there are.
groups:
  - name: driftmon
    rules:
      - alert: DriftmonDown
        expr: absent(up{job="driftmon"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No driftmon daemon answers, so nothing is being watched.

      - alert: DriftmonHasNoLeader
        expr: max by (job) (driftmon_leader) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No driftmon daemon holds the store's lock, so no monitor runs. Their logs say why.

      # A leader whose disk is full can read its store, but cannot write an alert to it.
      - alert: DriftmonStoreFailing
        expr: |
          sum by (job) (increase(driftmon_store_errors_total[2h])) >= 2
          and max by (job) (driftmon_leader) == 1
          unless sum by (job) (increase(driftmon_runs_total[2h])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: driftmon cannot write to its store, whose disk may be full. Its log says why.

      - alert: DriftmonReloadFailed
        expr: min by (job) (driftmon_config_last_reload_successful) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: driftmon still runs its old configuration. `driftmon validate` says what is wrong with the new one.

      - alert: DriftmonNotificationsStuck
        expr: max by (job, receiver) (driftmon_notifications_pending) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} of driftmon's messages are waiting for {{ $labels.receiver }}."

      - alert: DriftmonNotificationRefused
        expr: max by (job, receiver) (delta(driftmon_notifications_set_aside[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.receiver }} refused a message for good. Try `driftmon test-alert`."
