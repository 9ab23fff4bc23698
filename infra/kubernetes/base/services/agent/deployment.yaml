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
              valueFrom: { secretKeyRef: { name: drover, key: NATS_PASSWORD_AGENT } }
            - name: OPENAI_API_KEY
              valueFrom: { secretKeyRef: { name: drover, key: OPENAI_API_KEY, optional: true } }
