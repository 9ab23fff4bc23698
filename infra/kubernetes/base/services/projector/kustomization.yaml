resources: [../../replicas]
nameSuffix: -projector
labels: [{ pairs: { app.kubernetes.io/component: projector }, includeSelectors: true }]
patches: [{ path: deployment.yaml }]
