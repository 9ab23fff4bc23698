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
              valueFrom: { secretKeyRef: { name: drover, key: NATS_PASSWORD_PROJECTOR } }
            - name: DROVER_DATABASE_URL
              valueFrom: { secretKeyRef: { name: drover, key: DATABASE_URL_PROJECTOR } }
