resources: [../../replicas]
nameSuffix: -notifier
labels: [{ pairs: { app.kubernetes.io/component: notifier }, includeSelectors: true }]
patches: [{ path: deployment.yaml }]
