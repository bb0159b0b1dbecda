# promtool test rules rules_test.yml
rule_files: [rules.yml]

tests:
  - name: one replica down is no alert, and both down is one
    interval: 1m
    input_series:
      - {series: 'up{job="driftmon", instance="a"}', values: 0x30}
      - {series: 'up{job="driftmon", instance="b"}', values: 1x10 0x19}
    alert_rule_test:
      - {eval_time: 14m, alertname: DriftmonDown}
      - eval_time: 17m
        alertname: DriftmonDown
        exp_alerts: &down
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No driftmon daemon answers, so nothing is being watched."}

  - name: a target that is gone altogether is down
    interval: 1m
    input_series:
      - {series: 'up{job="driftmon", instance="a"}', values: 1 1 stale}
    alert_rule_test:
      - {eval_time: 8m, alertname: DriftmonDown, exp_alerts: *down}
      - {eval_time: 8m, alertname: DriftmonHasNoLeader}

  - name: a handover is no alert, and a lasting lack of a leader is
    interval: 1m
    input_series:
      - {series: 'driftmon_leader{job="driftmon", instance="a"}', values: 1x4 0x25}
      - {series: 'driftmon_leader{job="driftmon", instance="b"}', values: 0x5 1x9 0x14}
    alert_rule_test:
      - {eval_time: 15m, alertname: DriftmonHasNoLeader}
      - eval_time: 22m
        alertname: DriftmonHasNoLeader
        exp_alerts:
          - exp_labels: {job: driftmon, severity: critical}
            exp_annotations:
              summary: No driftmon daemon holds the store's lock, so no monitor runs. Their logs say why.

  - name: store errors alert when no run is recorded any more
    interval: 2m
    input_series:
      - {series: 'driftmon_leader{job="driftmon", instance="a"}', values: 1x160}
      - {series: 'driftmon_store_errors_total{job="driftmon", instance="a"}', values: 0+1x160}
      - {series: 'driftmon_runs_total{job="driftmon", instance="a", monitor="orders"}', values: 0+1x49 49x110}
    alert_rule_test:
      - {eval_time: 80m, alertname: DriftmonStoreFailing}
      - eval_time: 305m
        alertname: DriftmonStoreFailing
        exp_alerts:
          - exp_labels: {job: driftmon, severity: critical}
            exp_annotations: {summary: "driftmon cannot write to its store, whose disk may be full. Its log says why."}

  - name: a refused message alerts for an hour
    interval: 1m
    input_series:
      - {series: 'driftmon_notifications_set_aside{job="driftmon", receiver="team"}', values: 4x9 5x80}
    alert_rule_test:
      - {eval_time: 9m, alertname: DriftmonNotificationRefused}
      - eval_time: 12m
        alertname: DriftmonNotificationRefused
        exp_alerts:
          - exp_labels: {job: driftmon, receiver: team, severity: warning}
            exp_annotations: {summary: team refused a message for good. Try `driftmon test-alert`.}
      - {eval_time: 80m, alertname: DriftmonNotificationRefused}

  - name: a failed reload on any replica alerts
    interval: 1m
    input_series:
      - {series: 'driftmon_config_last_reload_successful{job="driftmon", instance="a"}', values: 1x20}
      - {series: 'driftmon_config_last_reload_successful{job="driftmon", instance="b"}', values: 1 0x19}
    alert_rule_test:
      - {eval_time: 5m, alertname: DriftmonReloadFailed}
      - eval_time: 12m
        alertname: DriftmonReloadFailed
        exp_alerts:
          - exp_labels: {job: driftmon, severity: warning}
            exp_annotations:
              summary: driftmon still runs its old configuration. `driftmon validate` says what is wrong with the new one.

  - name: messages that wait long alert, and a short outage does not
    interval: 1m
    input_series:
      - {series: 'driftmon_notifications_pending{job="driftmon", instance="a", receiver="team"}', values: 3x20}
      - {series: 'driftmon_notifications_pending{job="driftmon", instance="b", receiver="team"}', values: 3x20}
      - {series: 'driftmon_notifications_pending{job="driftmon", instance="a", receiver="hook"}', values: 0x9 1x10}
    alert_rule_test:
      - eval_time: 20m
        alertname: DriftmonNotificationsStuck
        exp_alerts:
          - exp_labels: {job: driftmon, receiver: team, severity: warning}
            exp_annotations: {summary: "3 of driftmon's messages are waiting for team."}
