monitors:
  - schedule: */5 * * * *
