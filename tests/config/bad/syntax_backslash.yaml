monitors:
  - source: "C:\Users\me\a.csv"
