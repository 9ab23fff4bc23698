resources: [../../replicas]
nameSuffix: -demand
labels: [{ pairs: { app.kubernetes.io/component: demand }, includeSelectors: true }]
patches: [{ path: deployment.yaml }]
