wokers: 4
monitors:
  - name: a
    sorce: {path: a.csv}
    basline: first
    treshold: 0.1
  - name: b
    source: {pth: b.csv, separator: ";"}
    baseline: {roling: 7}
    alert: {afetr: 2}
    features:
      - {name: x, tpye: continuous}
