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
              valueFrom: { secretKeyRef: { name: drover, key: NATS_PASSWORD_CONTROLLER } }
            - name: DROVER_FLEET_ID
              valueFrom: { secretKeyRef: { name: drover, key: DROVER_FLEET_ID } }
