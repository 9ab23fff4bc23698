apiVersion: apps/v1
kind: Deployment
metadata:
  name: drover
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  minReadySeconds: 5
  selector:
    matchLabels: { app.kubernetes.io/name: drover }
  template:
    metadata:
      labels: { app.kubernetes.io/name: drover }
      annotations: { prometheus.io/scrape: 'true', prometheus.io/port: '9464' }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: drover }
          matchLabelKeys: [pod-template-hash]
      containers:
        - name: drover
          image: drover
          args: [serve, $(SERVICE)]
          envFrom: [{ configMapRef: { name: drover } }]
          env:
            - name: SERVICE
              valueFrom:
                fieldRef: { fieldPath: "metadata.labels['app.kubernetes.io/component']" }
            - name: DROVER_NATS_URL
              value: $(NATS_SCHEME)://$(SERVICE):$(NATS_PASSWORD)@$(NATS_SERVERS)
            - name: DROVER_HEALTH_LISTEN
              value: 0.0.0.0:9464
          ports: [{ name: health, containerPort: 9464 }]
          startupProbe:
            httpGet: { path: /healthz, port: health }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: health }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: health }
            periodSeconds: 5
            timeoutSeconds: 4
          resources:
            requests: { cpu: 50m, memory: 192Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
