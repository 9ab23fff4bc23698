# Drover with a NATS cluster of its own. See docs/deploy.md.
namespace: drover
resources: [base, nats]
