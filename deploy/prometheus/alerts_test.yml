# promtool test rules alerts_test.yml
rule_files: [alerts.yml]

tests:
  - name: driftmon_alert_firing on two replicas is one alert, for as long as it is 1
    interval: 1m
    input_series:
      - series: driftmon_alert_firing{job="driftmon", instance="a", monitor="orders", feature="amount", segment="all"}
        values: 0 1 1 0
      - series: driftmon_alert_firing{job="driftmon", instance="b", monitor="orders", feature="amount", segment="all"}
        values: 0 1 1 0
    alert_rule_test:
      - eval_time: 2m
        alertname: DistributionDrift
        exp_alerts:
          - exp_labels: {job: driftmon, monitor: orders, feature: amount, segment: all, severity: warning}
            exp_annotations: {summary: "amount of orders has drifted in the segment all."}
      - {eval_time: 3m, alertname: DistributionDrift}

  - name: driftmon_rows_unusual on two replicas is one alert, for as long as it is 1
    interval: 1m
    input_series:
      - series: driftmon_rows_unusual{job="driftmon", instance="a", monitor="orders"}
        values: 0 1 1 0
      - series: driftmon_rows_unusual{job="driftmon", instance="b", monitor="orders"}
        values: 0 1 1 0
    alert_rule_test:
      - eval_time: 2m
        alertname: DriftmonRowsUnusual
        exp_alerts:
          - exp_labels: {job: driftmon, monitor: orders, severity: warning}
            exp_annotations: {summary: "orders has far more or fewer rows than expected."}
      - {eval_time: 3m, alertname: DriftmonRowsUnusual}

  - name: driftmon_schema_changed on two replicas is one alert, for as long as it is 1
    interval: 1m
    input_series:
      - series: driftmon_schema_changed{job="driftmon", instance="a", monitor="orders"}
        values: 0 1 1 0
      - series: driftmon_schema_changed{job="driftmon", instance="b", monitor="orders"}
        values: 0 1 1 0
    alert_rule_test:
      - eval_time: 2m
        alertname: DriftmonSchemaChanged
        exp_alerts:
          - exp_labels: {job: driftmon, monitor: orders, severity: warning}
            exp_annotations: {summary: "The columns of orders have changed."}
      - {eval_time: 3m, alertname: DriftmonSchemaChanged}

  - name: driftmon_failing on two replicas is one alert, for as long as it is 1
    interval: 1m
    input_series:
      - series: driftmon_failing{job="driftmon", instance="a", monitor="orders"}
        values: 0 1 1 0
      - series: driftmon_failing{job="driftmon", instance="b", monitor="orders"}
        values: 0 1 1 0
    alert_rule_test:
      - eval_time: 2m
        alertname: DriftmonMonitorFailing
        exp_alerts:
          - exp_labels: {job: driftmon, monitor: orders, severity: warning}
            exp_annotations: {summary: "orders cannot be checked. `driftmon status` says why."}
      - {eval_time: 3m, alertname: DriftmonMonitorFailing}

  - name: driftmon_stale on two replicas is one alert, for as long as it is 1
    interval: 1m
    input_series:
      - series: driftmon_stale{job="driftmon", instance="a", monitor="orders"}
        values: 0 1 1 0
      - series: driftmon_stale{job="driftmon", instance="b", monitor="orders"}
        values: 0 1 1 0
    alert_rule_test:
      - eval_time: 2m
        alertname: DriftmonDataStale
        exp_alerts:
          - exp_labels: {job: driftmon, monitor: orders, severity: warning}
            exp_annotations: {summary: "Rows have stopped arriving in orders."}
      - {eval_time: 3m, alertname: DriftmonDataStale}
