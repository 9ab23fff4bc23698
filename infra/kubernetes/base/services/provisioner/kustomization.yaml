resources: [../../replicas]
nameSuffix: -provisioner
labels: [{ pairs: { app.kubernetes.io/component: provisioner }, includeSelectors: true }]
patches: [{ path: deployment.yaml }]
