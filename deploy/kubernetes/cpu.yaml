# kubectl apply -f deploy/kubernetes/common.yaml -f deploy/kubernetes/cpu.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: crossgaze
spec:
  # No `replicas`: applying this again would undo the autoscaler's choice.
  strategy:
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
      containers:
        - name: crossgaze
          image: crossgaze:cpu
          ports:
            - {name: http, containerPort: 8000}
          envFrom:
            - configMapRef: {name: crossgaze, optional: true}
            - secretRef: {name: crossgaze, optional: true}
          env:
            - name: CROSSGAZE_LOG_FORMAT
              value: json
            - name: CROSSGAZE_THREADS
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 4Gi}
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
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
