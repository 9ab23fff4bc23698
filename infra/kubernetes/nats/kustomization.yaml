resources: [../../nats, stateful-set.yaml, cluster.yaml]
labels: [{ pairs: { app.kubernetes.io/name: nats }, includeSelectors: true }]
