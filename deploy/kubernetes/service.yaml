apiVersion: v1
kind: Service
metadata:
  name: driftmon
spec:
  ports:
    - {name: http, port: 11951, targetPort: http}
