defaults: {source: a.csv, time: t, window: month}
monitors:
  - {name: a}
  - {name: b, features: [x, {name: y, expect: uniform}]}
  - {name: c, baseline: {from: 2024-06, to: 2024-05}}
  - {name: d, baseline: {from: 2024-02-30}}
  - {name: e, baseline: {from: 2020, to: 2021}, start: 2022}
  - {name: f, baseline: {seasonal: week}}
  - {name: g, baseline: {rolling: 0}}
  - {name: h, baseline: rolling}
  - {name: i, baseline: {first: 2, rolling: 3}}
  - {name: j, baseline: {source: {url: "sqlite:///train.db"}}}
