monitors:
  - name: a
    source: a.csv
    baseline: first
    baseline: previous
    segment_by: [shop, shop]
    features:
      - x
      - {name: x, bins: 5}
  - {name: a, source: b.csv, baseline: first}
receivers:
  - {name: hook, webhook: "http://127.0.0.1:1/a"}
  - {name: hook, webhook: "http://127.0.0.1:1/b"}
