# Brings these same files to infra/kubernetes.
configMapGenerator:
  - name: nats-config
    files: [cluster.conf, server.conf, users.conf]
