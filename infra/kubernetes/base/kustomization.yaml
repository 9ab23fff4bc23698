resources:
  - namespace.yaml
  - network-policies.yaml
  - services/gateway
  - services/controller
  - services/projector
  - services/notifier
  - services/provisioner
  - services/dispatcher
  - services/demand
  - services/agent
  - ingress.yaml

images:
  - { name: drover, newName: registry.example.com/drover, newTag: 0.2.0 }

# Every service gets these. Secrets belong in the Secret "drover", which you create.
configMapGenerator:
  - name: drover
    literals:
      - DROVER_PUBLIC_URL=https://workers.example.com
      - NATS_SCHEME=nats
      - NATS_SERVERS=nats-0.nats:4222,nats-1.nats:4222,nats-2.nats:4222
