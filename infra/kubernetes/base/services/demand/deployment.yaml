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
              valueFrom: { secretKeyRef: { name: drover, key: NATS_PASSWORD_DEMAND } }
            - name: DROVER_CURIO_URL
              valueFrom: { secretKeyRef: { name: drover, key: DROVER_CURIO_URL, optional: true } }
