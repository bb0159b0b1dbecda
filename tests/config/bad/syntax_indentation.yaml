monitors:
  - name: a
     source: a.csv
