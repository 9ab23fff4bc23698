apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: drover
spec:
  # Nothing comes in or goes out, except what these policies name.
  podSelector:
    matchLabels: { app.kubernetes.io/name: drover }
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: { drover/monitoring: 'true' }
      ports: [{ port: health }]
  egress:
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    - ports: [{ port: 4222 }] # NATS
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: drover-gateway
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: drover, app.kubernetes.io/component: gateway }
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: workers }]
    - from:
        - namespaceSelector:
            matchLabels: { drover/operators: 'true' }
        - namespaceSelector:
            matchLabels: { drover/monitoring: 'true' }
      ports: [{ port: operators }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: drover-databases
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: drover }
    matchExpressions:
      - { key: app.kubernetes.io/component, operator: In, values: [gateway, projector, demand] }
  policyTypes: [Egress]
  egress:
    - ports: [{ port: 5432 }, { port: 5433 }] # PostgreSQL, and Curio's YugabyteDB
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: drover-https
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: drover }
    matchExpressions:
      - { key: app.kubernetes.io/component, operator: In, values: [provisioner, notifier, agent] }
  policyTypes: [Egress]
  egress:
    - ports: [{ port: 443 }] # vast.ai, the webhook and the model
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: drover-dispatcher
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: drover, app.kubernetes.io/component: dispatcher }
  policyTypes: [Ingress]
  ingress:
    # Curio sends no token. For a node outside the cluster, add its address as an ipBlock.
    - from:
        - namespaceSelector:
            matchLabels: { drover/curio: 'true' }
      ports: [{ port: proofs }]
    - from:
        - podSelector:
            matchLabels: { app.kubernetes.io/name: drover }
            matchExpressions:
              - { key: app.kubernetes.io/component, operator: In, values: [gateway, dispatcher] }
      ports: [{ port: peers }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: drover-job-inputs
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: drover }
    matchExpressions:
      - { key: app.kubernetes.io/component, operator: In, values: [gateway, dispatcher] }
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: { app.kubernetes.io/name: drover, app.kubernetes.io/component: dispatcher }
      ports: [{ port: 1238 }]
