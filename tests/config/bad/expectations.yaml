monitors:
  - name: a
    source: a.csv
    features:
      - {name: a, expect: {shares: {x: 0.5, y: 0.4}}}
      - {name: b, expect: {shares: {x: 60, y: 40%}}}
      - {name: c, expect: {binomial: {n: 2.5, p: 1.2}}}
      - {name: d, expect: {normal: {mean: 0, sd: 0}}}
      - {name: e, expect: {normal: {mean: 0, std: 1}}}
      - {name: f, expect: {mixture: [{weight: 0.5, mean: 0, sd: 1}, {weight: 0.6, mean: 1, sd: 1}]}}
      - {name: g, expect: {poisson: 3, normal: {mean: 0, sd: 1}}}
      - {name: h, expect: {poisson: 3}, type: continuous}
      - {name: i, expect: {lognormal: {mu: 0, sigma: 1}}, type: categorical}
      - {name: j, expect: uniform, edges: [1, 2]}
      - {name: k, expect: uniform, split: ";"}
      - {name: l, expect: {poison: 3}}
