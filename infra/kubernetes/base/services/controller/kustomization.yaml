resources: [../../replicas]
nameSuffix: -controller
labels: [{ pairs: { app.kubernetes.io/component: controller }, includeSelectors: true }]
patches: [{ path: deployment.yaml }]
