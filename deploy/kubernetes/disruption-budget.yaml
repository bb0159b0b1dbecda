apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: driftmon
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: driftmon}
