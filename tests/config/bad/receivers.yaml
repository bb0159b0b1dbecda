monitors:
  - {name: a, source: a.csv, baseline: first, notify: [pagr, hook, mail]}
receivers:
  - {name: pager}
  - {name: both, webhook: "http://127.0.0.1:1", apprise: "json://127.0.0.1:1"}
  - {name: hook, webhook: "127.0.0.1:1/hunter2"}
  - {name: cluster, alertmanager: ["http://127.0.0.1:1", "http://user:hunter2@127.0.0.1:port"]}
  - {name: chat, apprise: hunter2, min_severity: page}
  - {name: lines, webhook: "http://127.0.0.1:1", headers: {X Key: a, X-Key: "hunter2\nHost: b"}}
  - {name: options, apprise: "json://127.0.0.1:1", headers: {X-Key: hunter2}}
