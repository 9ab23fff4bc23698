apiVersion: apps/v1
kind: Deployment
metadata: { name: drover }
spec:
  template:
    spec:
      containers:
        - name: drover
          env:
            - name: NATS_PASSWORD
              valueFrom: { secretKeyRef: { name: drover, key: NATS_PASSWORD_DISPATCHER } }
            - name: POD_IP
              valueFrom: { fieldRef: { fieldPath: status.podIP } }
            - { name: DROVER_PROOF_LISTEN, value: '0.0.0.0:9820' }
            - { name: DROVER_DISPATCHER_LISTEN, value: '[$(POD_IP)]:1238' }
            - { name: DROVER_DATA_DIR, value: /data }
            - { name: DROVER_SPOOL_GB, value: '16' }
          ports:
            - { name: proofs, containerPort: 9820 }
            - { name: peers, containerPort: 1238 }
          # Proofs and the dashboard go on while nothing can be recorded.
          readinessProbe:
            httpGet: { path: '/readyz?local' }
          resources:
            requests: { cpu: 500m, ephemeral-storage: 17G }
          volumeMounts: [{ name: spool, mountPath: /data }]
      volumes:
        - name: spool
          emptyDir: { sizeLimit: 17G }
