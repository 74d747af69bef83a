# kubectl apply -f deploy/kubernetes/common.yaml -f deploy/kubernetes/gpu.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: crossgaze
spec:
  # No `replicas`: applying this again would undo the autoscaler's choice.
  strategy:
    # An update needs one free GPU.
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: crossgaze
  template:
    metadata:
      labels:
        app.kubernetes.io/name: crossgaze
    spec:
      automountServiceAccountToken: false
      # Service links would set CROSSGAZE_PORT to tcp://..., which is not a port number.
      enableServiceLinks: false
      # 10 s of preStop, 80 s for accepted requests, and 30 s for their last writes.
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: crossgaze
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: crossgaze
          image: crossgaze:cuda
          ports:
            - {name: http, containerPort: 8000}
          envFrom:
            - configMapRef: {name: crossgaze, optional: true}
            - secretRef: {name: crossgaze, optional: true}
          env:
            - name: CROSSGAZE_LOG_FORMAT
              value: json
            - name: CROSSGAZE_DEVICE
              value: cuda
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 8Gi, nvidia.com/gpu: 1}
          # The port stays closed while a first start downloads and exports: allow 15 minutes.
          startupProbe:
            httpGet: {path: /health/ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 180
          livenessProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 3
          readinessProbe:
            httpGet: {path: /health/ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 2
          lifecycle:
            # After SIGTERM new requests get 503, so the pod first has to leave the endpoints.
            preStop:
              exec:
                command: [sleep, "10"]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: cache, mountPath: /cache}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: cache
          emptyDir: {sizeLimit: 10Gi}
        - name: tmp
          emptyDir: {sizeLimit: 4Gi}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: crossgaze
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: crossgaze}
  minReplicas: 1
  maxReplicas: 4
  metrics:
    # CPU use says little about a GPU's load. This metric needs a custom-metrics adapter.
    - type: Pods
      pods:
        metric: {name: crossgaze_requests_in_progress}
        target: {type: AverageValue, averageValue: "32"}
