apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nats
spec:
  replicas: 3
  serviceName: nats
  # None is ready until they have elected a leader together.
  podManagementPolicy: Parallel
  minReadySeconds: 10
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels: { app.kubernetes.io/name: nats }
      containers:
        - name: nats
          image: nats:2.10.27-alpine
          args:
            - --config=/etc/nats/cluster.conf
            - --store_dir=/data
            - --http_port=8222
          env:
            - name: NATS_PASSWORD_ROUTE
              valueFrom: { secretKeyRef: { name: drover, key: NATS_PASSWORD_ROUTE } }
            - name: NATS_PASSWORD_GATEWAY
              valueFrom: { secretKeyRef: { name: drover, key: NATS_PASSWORD_GATEWAY } }
            - name: NATS_PASSWORD_CONTROLLER
              valueFrom: { secretKeyRef: { name: drover, key: NATS_PASSWORD_CONTROLLER } }
            - name: NATS_PASSWORD_PROJECTOR
              valueFrom: { secretKeyRef: { name: drover, key: NATS_PASSWORD_PROJECTOR } }
            - name: NATS_PASSWORD_NOTIFIER
              valueFrom: { secretKeyRef: { name: drover, key: NATS_PASSWORD_NOTIFIER } }
            - name: NATS_PASSWORD_PROVISIONER
              valueFrom: { secretKeyRef: { name: drover, key: NATS_PASSWORD_PROVISIONER } }
            - name: NATS_PASSWORD_DISPATCHER
              valueFrom: { secretKeyRef: { name: drover, key: NATS_PASSWORD_DISPATCHER } }
            - name: NATS_PASSWORD_DEMAND
              valueFrom: { secretKeyRef: { name: drover, key: NATS_PASSWORD_DEMAND } }
            - name: NATS_PASSWORD_AGENT
              valueFrom: { secretKeyRef: { name: drover, key: NATS_PASSWORD_AGENT } }
            - name: NATS_PASSWORD_SUBSCRIBER
              valueFrom: { secretKeyRef: { name: drover, key: NATS_PASSWORD_SUBSCRIBER } }
            - name: NATS_PASSWORD_ADMIN
              valueFrom: { secretKeyRef: { name: drover, key: NATS_PASSWORD_ADMIN } }
            - name: NATS_SERVER_NAME
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
            - name: NATS_CLUSTER_LISTEN
              value: 0.0.0.0:6222
            - name: NATS_ROUTES
              value: >-
                ["nats://route:$(NATS_PASSWORD_ROUTE)@nats-0.nats:6222",
                "nats://route:$(NATS_PASSWORD_ROUTE)@nats-1.nats:6222",
                "nats://route:$(NATS_PASSWORD_ROUTE)@nats-2.nats:6222"]
          ports:
            - { name: client, containerPort: 4222 }
            - { name: cluster, containerPort: 6222 }
            - { name: monitor, containerPort: 8222 }
          # Passes once this server has caught up, so that a rolling update keeps a quorum.
          startupProbe:
            httpGet: { path: /healthz, port: monitor }
            timeoutSeconds: 5
            failureThreshold: 90
          livenessProbe:
            httpGet: { path: '/healthz?js-enabled-only=true', port: monitor }
            periodSeconds: 30
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: '/healthz?js-server-only=true', port: monitor }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/nats, readOnly: true }
            - { name: data, mountPath: /data }
      volumes:
        - { name: config, configMap: { name: nats-config } }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 20Gi } }
