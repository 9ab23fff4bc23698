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
              valueFrom: { secretKeyRef: { name: drover, key: NATS_PASSWORD_PROVISIONER } }
            - name: VAST_API_KEY
              valueFrom: { secretKeyRef: { name: drover, key: VAST_API_KEY, optional: true } }
            - name: DROVER_IMAGE_LOGIN
              valueFrom: { secretKeyRef: { name: drover, key: DROVER_IMAGE_LOGIN, optional: true } }
          volumeMounts: [{ name: worker-env, mountPath: /run/worker-env, readOnly: true }]
      volumes:
        - name: worker-env
          secret: { secretName: drover-worker-env, optional: true }
