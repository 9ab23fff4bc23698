resources: [../../replicas, service.yaml]
nameSuffix: -dispatcher
labels: [{ pairs: { app.kubernetes.io/component: dispatcher }, includeSelectors: true }]
patches: [{ path: deployment.yaml }]
