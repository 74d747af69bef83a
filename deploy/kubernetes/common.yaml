# Apply this with either cpu.yaml or gpu.yaml.
apiVersion: v1
kind: Service
metadata:
  name: crossgaze
spec:
  selector:
    app.kubernetes.io/name: crossgaze
  ports:
    - name: http
      port: 80
      targetPort: http
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: crossgaze
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: crossgaze
