defaults: {baseline: first}
monitors:
  - {name: a, source: {url: "postgresql://db", table: t, password: abc,hunter2}}
  - {name: b, source: a.csv, timezone: "postgresql://me:hunter2@db/shop"}
  - {name: c, source: {url: "me:hunter2@db/shop", table: t}}
  - {name: d, source: a.csv, measure: "${TEST_SECRET}"}
  - {name: e, source: a.csv, notify: "slack://hunter2"}
  - {name: f, source: {url: "postgresql://db", table: t, pasword: hunter2}}
receivers:
  - {name: hook, webhook:http://127.0.0.1:1/hunter2}
