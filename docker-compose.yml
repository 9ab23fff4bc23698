# For real:   infra/new-env.sh && docker compose up --build
# Simulated:  docker compose --env-file infra/demo.env up --build
# docs/how-to/deploy.md has the rest.

name: drover

x-image: &image
  build: .
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  logging: &logging { driver: local }

x-service: &service
  <<: *image
  restart: unless-stopped
  stop_grace_period: 30s
  networks: [backend, outbound]
  depends_on: &after-nats
    nats: { condition: service_healthy }
  healthcheck: &healthcheck
    test: [CMD, wget, -qO-, 'http://127.0.0.1:9464/readyz']
    interval: 10s
    timeout: 5s
    start_period: 60s

x-after-stores: &after-stores
  <<: *after-nats
  postgres: { condition: service_healthy }

x-environment: &environment
  DROVER_HEALTH_LISTEN: 0.0.0.0:9464
  DROVER_LOG_LEVEL: ${DROVER_LOG_LEVEL:-}

x-proxies: &proxies
  HTTPS_PROXY: ${HTTPS_PROXY:-}
  HTTP_PROXY: ${HTTP_PROXY:-}
  NO_PROXY: gateway,simulator,${NO_PROXY:-}

services:
  nats:
    image: nats:2.10.27-alpine
    command: [--config, /etc/nats/server.conf, --store_dir, /data, --http_port, '8222']
    environment:
      NATS_PASSWORD_GATEWAY: ${NATS_PASSWORD_GATEWAY:?run infra/new-env.sh first}
      NATS_PASSWORD_CONTROLLER: ${NATS_PASSWORD_CONTROLLER:?run infra/new-env.sh first}
      NATS_PASSWORD_PROJECTOR: ${NATS_PASSWORD_PROJECTOR:?run infra/new-env.sh first}
      NATS_PASSWORD_NOTIFIER: ${NATS_PASSWORD_NOTIFIER:?run infra/new-env.sh first}
      NATS_PASSWORD_PROVISIONER: ${NATS_PASSWORD_PROVISIONER:?run infra/new-env.sh first}
      NATS_PASSWORD_DISPATCHER: ${NATS_PASSWORD_DISPATCHER:?run infra/new-env.sh first}
      NATS_PASSWORD_DEMAND: ${NATS_PASSWORD_DEMAND:?run infra/new-env.sh first}
      NATS_PASSWORD_AGENT: ${NATS_PASSWORD_AGENT:?run infra/new-env.sh first}
      NATS_PASSWORD_SUBSCRIBER: ${NATS_PASSWORD_SUBSCRIBER:?run infra/new-env.sh first}
      NATS_PASSWORD_ADMIN: ${NATS_PASSWORD_ADMIN:?run infra/new-env.sh first}
    volumes: [./infra/nats:/etc/nats:ro, nats:/data]
    networks: [backend]
    restart: unless-stopped
    stop_grace_period: 30s
    logging: *logging
    healthcheck:
      <<: *healthcheck
      test: [CMD, wget, -qO-, 'http://127.0.0.1:8222/healthz']

  postgres:
    image: postgres:17-alpine
    environment:
      POSTGRES_DB: drover
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run infra/new-env.sh first}
      POSTGRES_PASSWORD_PROJECTOR: ${POSTGRES_PASSWORD_PROJECTOR:?run infra/new-env.sh first}
      POSTGRES_PASSWORD_GATEWAY: ${POSTGRES_PASSWORD_GATEWAY:?run infra/new-env.sh first}
    volumes: [./infra/postgres:/docker-entrypoint-initdb.d:ro, postgres:/var/lib/postgresql/data]
    networks: [backend]
    restart: unless-stopped
    logging: *logging
    healthcheck:
      <<: *healthcheck
      # Over TCP, which the image opens only after it has made the roles.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]

  gateway:
    <<: *service
    command: [serve, gateway]
    depends_on: *after-stores
    networks: [backend, published]
    secrets: [worker.env]
    ports:
      - ${DROVER_LISTEN:-127.0.0.1:1235}:1235
      - ${DROVER_UI_LISTEN:-127.0.0.1:1236}:1236
    environment:
      <<: *environment
      DROVER_NATS_URL: nats://gateway:${NATS_PASSWORD_GATEWAY}@nats:4222
      DROVER_DATABASE_URL: postgres://drover_gateway:${POSTGRES_PASSWORD_GATEWAY}@postgres:5432/drover
      DROVER_LISTEN: 0.0.0.0:1235
      DROVER_UI_LISTEN: 0.0.0.0:1236
      DROVER_ADMIN_TOKEN: ${DROVER_ADMIN_TOKEN:?run infra/new-env.sh first}
      DROVER_VIEWER_TOKEN: ${DROVER_VIEWER_TOKEN:-}
      DROVER_JOIN_TOKEN: ${DROVER_JOIN_TOKEN:-}
      DROVER_OWN_TOKEN: ${DROVER_OWN_TOKEN:-}
      # To hide its values in what workers say.
      DROVER_WORKER_ENV_FILE: ${DROVER_WORKER_ENV_FILE:+/run/secrets/worker.env}
      DROVER_MAX_UNCONFIRMED: ${DROVER_MAX_UNCONFIRMED:-}
      DROVER_DEMO: ${DEMO_OFFLINE:-}
      DROVER_LEGACY_WORKERS: ${DROVER_LEGACY_WORKERS:-}
      DROVER_PUBLIC_URL: ${DEMO_PUBLIC_URL:-${DROVER_PUBLIC_URL:-}}
      DROVER_ALLOW_HTTP: ${DEMO_OFFLINE:-${DROVER_ALLOW_HTTP:-}}

  controller:
    <<: *service
    command: [serve, controller]
    networks: [backend]
    # Empty, and on the same disk as NATS's volume, so that low space is noticed.
    volumes: [controller:/data:ro]
    environment:
      <<: *environment
      DROVER_DATA_DIR: /data
      DROVER_NATS_URL: nats://controller:${NATS_PASSWORD_CONTROLLER}@nats:4222
      DROVER_FLEET_ID: ${DROVER_FLEET_ID:?run infra/new-env.sh first}

  projector:
    <<: *service
    command: [serve, projector]
    depends_on: *after-stores
    networks: [backend]
    environment:
      <<: *environment
      DROVER_NATS_URL: nats://projector:${NATS_PASSWORD_PROJECTOR}@nats:4222
      DROVER_DATABASE_URL: postgres://drover_projector:${POSTGRES_PASSWORD_PROJECTOR}@postgres:5432/drover

  notifier:
    <<: *service
    command: [serve, notifier]
    environment:
      <<: [*environment, *proxies]
      DROVER_NATS_URL: nats://notifier:${NATS_PASSWORD_NOTIFIER}@nats:4222
      DROVER_WEBHOOK_URL: ${DROVER_WEBHOOK_URL:-}
      DROVER_PING_URL: ${DROVER_PING_URL:-}
      DROVER_URL: ${DROVER_URL:-}

  provisioner:
    <<: *service
    command: [serve, provisioner]
    secrets: [worker.env]
    environment: &provisioner
      <<: [*environment, *proxies]
      DROVER_NATS_URL: nats://provisioner:${NATS_PASSWORD_PROVISIONER}@nats:4222
      DROVER_PUBLIC_URL: ${DEMO_PUBLIC_URL:-${DROVER_PUBLIC_URL:-}}
      DROVER_ALLOW_HTTP: ${DEMO_OFFLINE:-${DROVER_ALLOW_HTTP:-}}
      VAST_URL: ${DEMO_VAST_URL:-${VAST_URL:-}}
      VAST_API_KEY: ${DEMO_VAST_API_KEY:-${VAST_API_KEY:-}}
      DROVER_IMAGE_LOGIN: ${DROVER_IMAGE_LOGIN:-}
      DROVER_WORKER_ENV_FILE: ${DROVER_WORKER_ENV_FILE:+/run/secrets/worker.env}

  dispatcher:
    <<: *service
    command: [serve, dispatcher]
    networks: [backend, published]
    # For Curio, which sends no token.
    ports: ['${DEMO_PROOF_LISTEN:-${DROVER_PROOF_LISTEN:-127.0.0.1:9820}}:9820']
    volumes: [spool:/home/node]
    environment:
      <<: *environment
      DROVER_NATS_URL: nats://dispatcher:${NATS_PASSWORD_DISPATCHER}@nats:4222
      DROVER_PROOF_LISTEN: 0.0.0.0:9820
      DROVER_DISPATCHER_LISTEN: 0.0.0.0:1238
      DROVER_SPOOL_GB: ${DROVER_SPOOL_GB:-}

  demand:
    <<: *service
    command: [serve, demand]
    environment: &demand
      <<: *environment
      DROVER_NATS_URL: nats://demand:${NATS_PASSWORD_DEMAND}@nats:4222
      DROVER_CURIO_URL: ${DROVER_CURIO_URL:-}
      DROVER_CURIO_SCHEMA: ${DROVER_CURIO_SCHEMA:-}

  agent:
    <<: *service
    command: [serve, agent]
    environment: &agent
      <<: [*environment, *proxies]
      DROVER_NATS_URL: nats://agent:${NATS_PASSWORD_AGENT}@nats:4222
      DROVER_MODEL: ${DROVER_MODEL:-}
      DROVER_MODEL_PARAMS: ${DROVER_MODEL_PARAMS:-}
      DROVER_MODEL_TIMEOUT_S: ${DROVER_MODEL_TIMEOUT_S:-}
      OPENAI_BASE_URL: ${OPENAI_BASE_URL:-}
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}

  # For people: `docker compose run --rm cli status`. It holds what `doctor` and `backup` need.
  cli:
    <<: *image
    profiles: [cli]
    tmpfs: [/tmp]
    networks: [backend, outbound]
    secrets: [worker.env]
    environment:
      <<: [*provisioner, *demand, *agent]
      DROVER_URL: http://gateway:1236
      DROVER_PROOF_LISTEN: dispatcher:9820
      DROVER_ADMIN_TOKEN: ${DROVER_ADMIN_TOKEN}
      DROVER_NATS_URL: nats://admin:${NATS_PASSWORD_ADMIN}@nats:4222
      DROVER_DATABASE_URL: postgres://drover_projector:${POSTGRES_PASSWORD_PROJECTOR}@postgres:5432/drover

  simulator:
    <<: *image
    profiles: [demo]
    command: [simulate]
    restart: on-failure:5
    networks: [backend]
    depends_on:
      gateway: { condition: service_healthy }
      dispatcher: { condition: service_healthy }
    environment:
      DROVER_URL: http://gateway:1236
      DROVER_PROOF_LISTEN: dispatcher:9820
      DROVER_ADMIN_TOKEN: ${DROVER_ADMIN_TOKEN}
      DROVER_LISTEN: 0.0.0.0:1237
      VAST_API_KEY: ${DEMO_VAST_API_KEY:-}

networks:
  backend: { internal: true }
  outbound: { internal: '${DEMO_OFFLINE:-false}' }
  published: {}

volumes:
  controller: {}
  nats: {}
  postgres: {}
  spool: {}

secrets:
  worker.env:
    file: ${DROVER_WORKER_ENV_FILE:-/dev/null}
