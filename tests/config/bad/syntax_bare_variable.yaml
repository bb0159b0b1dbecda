monitors:
  - source: {url: ${DATABASE_URL}, table: t}
