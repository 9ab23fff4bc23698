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
              valueFrom: { secretKeyRef: { name: drover, key: NATS_PASSWORD_GATEWAY } }
            - name: DROVER_DATABASE_URL
              valueFrom: { secretKeyRef: { name: drover, key: DATABASE_URL_GATEWAY } }
            - name: DROVER_ADMIN_TOKEN
              valueFrom: { secretKeyRef: { name: drover, key: DROVER_ADMIN_TOKEN } }
            - name: DROVER_VIEWER_TOKEN
              valueFrom:
                { secretKeyRef: { name: drover, key: DROVER_VIEWER_TOKEN, optional: true } }
            - name: DROVER_JOIN_TOKEN
              valueFrom: { secretKeyRef: { name: drover, key: DROVER_JOIN_TOKEN, optional: true } }
            - name: DROVER_OWN_TOKEN
              valueFrom: { secretKeyRef: { name: drover, key: DROVER_OWN_TOKEN, optional: true } }
            - { name: DROVER_LISTEN, value: '0.0.0.0:1235' }
            - { name: DROVER_UI_LISTEN, value: '0.0.0.0:1236' }
          ports:
            - { name: workers, containerPort: 1235 }
            - { name: operators, containerPort: 1236 }
          # Proofs and the dashboard go on while nothing can be recorded.
          readinessProbe:
            httpGet: { path: '/readyz?local' }
          lifecycle:
            # The ingress needs a moment to stop sending requests here.
            preStop: { exec: { command: [sleep, '5'] } }
          # To hide its values in what workers say.
          volumeMounts: [{ name: worker-env, mountPath: /run/worker-env, readOnly: true }]
      volumes:
        - name: worker-env
          secret: { secretName: drover-worker-env, optional: true }
