defaults: {baseline: first}
monitors:
  - {name: a}
  - {name: b, source: {path: a.csv, url: "sqlite:///a.db"}}
  - {name: c, source: {url: "sqlite:///a.db", table: t, query: SELECT 1}}
  - {name: d, source: {table: t}}
  - {name: e, source: {url: "sqlite://a.db", table: t}}
  - {name: f, source: {path: "https://example.com/a.csv"}}
  - {name: g, source: {path: a.csv, encoding: ansi-ish, skip_rows: -1}}
  - {name: h, source: {path: a.csv, where: {shop: []}}}
  - {name: i, source: {path: a.csv, where: shop = 1}}
  - {name: j, source: a.csv, weight: n, count: n}
