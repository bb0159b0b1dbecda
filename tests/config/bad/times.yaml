defaults: {source: a.csv, baseline: first}
monitors:
  - {name: a, time: t}
  - {name: b, window: day, start: 30d}
  - {name: c, time: t, window: 7h}
  - {name: d, time: t, window: day, time_format: DD/MM/YYYY}
  - {name: e, time: t, window: day, start: 31/12/2024}
  - {name: f, delay: 30, timeout: 0s, retention: 6M}
  - {name: g, schedule: "0 0 6 * * *"}
  - {name: h, schedule: "61 * * * *"}
  - {name: i, schedule: "0 0 30 2 *"}
  - {name: j, timezone: ../../etc/passwd, alert: {stale_after: soon}}
