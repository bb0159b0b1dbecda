auth:
  token: "hunter2
monitors: []
