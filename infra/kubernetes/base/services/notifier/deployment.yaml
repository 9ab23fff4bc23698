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
              valueFrom: { secretKeyRef: { name: drover, key: NATS_PASSWORD_NOTIFIER } }
            - name: DROVER_WEBHOOK_URL
              valueFrom: { secretKeyRef: { name: drover, key: DROVER_WEBHOOK_URL, optional: true } }
            - name: DROVER_PING_URL
              valueFrom: { secretKeyRef: { name: drover, key: DROVER_PING_URL, optional: true } }
            - name: DROVER_URL
              valueFrom: { secretKeyRef: { name: drover, key: DROVER_URL, optional: true } }
