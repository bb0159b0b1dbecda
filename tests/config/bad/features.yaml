monitors:
  - name: a
    source: a.csv
    baseline: first
    features:
      - {name: a, type: categorical, edges: [1, 2]}
      - {name: b, special: -999, split: ";"}
      - {name: c, edges: [1,000, 2,000]}
      - {name: d, edges: [1, .inf]}
      - {name: e, bins: 101}
      - {name: f, bins: 5, edges: 3}
      - {name: g, columns: [x]}
      - {name: h, columns: [x, y, x], smoothing: kernel}
      - {name: i, columns: [x, y], edges: 1}
      - {name: j, alert: {labels: {severity: page, my-team: ops}}}
      - {name: k, alert: {stale_after: 1d}}
      - {column: x}
      - null
  - {name: b, source: a.csv, baseline: first, features: []}
  - {name: c, source: a.csv, baseline: first, smoothing: kernel}
