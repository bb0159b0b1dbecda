apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: driftmon
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: driftmon}
  # The rules look for job="driftmon", whatever prefix the Service's name is given.
  jobLabel: app.kubernetes.io/name
  endpoints:
    - port: http
      authorization:
        credentials: {name: driftmon, key: TOKEN}
