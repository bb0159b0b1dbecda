apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
  # Needs the Prometheus Operator. Without it, remove this line.
  - service-monitor.yaml

labels:
  - pairs: {app.kubernetes.io/name: driftmon}
    includeSelectors: true

images:
  # Build the Dockerfile, push it to your registry, and name it here.
  - name: driftmon
    newName: registry.example.com/driftmon
    newTag: 0.1.0

configMapGenerator:
  - name: driftmon
    files: [driftmon.yaml]
