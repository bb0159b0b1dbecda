auth:
  token: *hunter2
