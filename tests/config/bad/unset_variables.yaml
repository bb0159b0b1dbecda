store: ${TEST_UNSET}
workers: ${TEST_UNSET}
monitors:
  - {name: a, source: {url: "${TEST_UNSET}", table: t}, baseline: frist}
