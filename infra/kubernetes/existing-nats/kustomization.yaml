# Drover on a NATS cluster that you run. It needs the users of infra/nats/users.conf.
namespace: drover
resources: [../base]

configMapGenerator:
  - name: drover
    behavior: merge
    literals:
      - NATS_SCHEME=tls
      - NATS_SERVERS=nats.example.com:4222
