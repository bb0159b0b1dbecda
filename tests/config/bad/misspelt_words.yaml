monitors:
  - name: a
    source: a.csv
    time: t
    window: dayly
    baseline: previos
    measure: KL
    timezone: New York
    smoothing: kernal
    threshold: high
    features:
      - {name: x, type: numeric}
      - {name: y, expect: unifrom}
