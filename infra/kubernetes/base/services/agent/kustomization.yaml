resources: [../../replicas]
nameSuffix: -agent
labels: [{ pairs: { app.kubernetes.io/component: agent }, includeSelectors: true }]
patches: [{ path: deployment.yaml }]
