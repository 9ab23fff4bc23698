# Only the workers' port faces the internet. Its host is the one in DROVER_PUBLIC_URL.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: drover-workers
spec:
  tls:
    - hosts: [workers.example.com]
      secretName: drover-workers-tls
  rules:
    - host: workers.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: drover-gateway, port: { name: workers } }
---
apiVersion: v1
kind: Service
metadata:
  name: drover-gateway
spec:
  selector: { app.kubernetes.io/name: drover, app.kubernetes.io/component: gateway }
  ports:
    - { name: workers, port: 1235, targetPort: workers }
    - { name: operators, port: 1236, targetPort: operators }
