resources: [../../replicas]
nameSuffix: -gateway
labels: [{ pairs: { app.kubernetes.io/component: gateway }, includeSelectors: true }]
patches: [{ path: deployment.yaml }]
