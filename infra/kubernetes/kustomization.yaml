# Drover with a NATS cluster of its own. See docs/how-to/deploy.md.
namespace: drover
resources: [base, nats]
