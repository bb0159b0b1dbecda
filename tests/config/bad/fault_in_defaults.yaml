defaults:
  timezone: Europe/Pariss
  baseline: first
monitors:
  - {name: a, source: a.csv}
  - {name: b, source: b.csv}
