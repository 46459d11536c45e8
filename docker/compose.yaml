# Copy example.env to .env, fill it in, then: docker compose up -d --build
name: quandian

x-quandian: &quandian
  image: quandian:${VARIANT:-cpu}
  pull_policy: never
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: [{ path: .env, required: false }]
  environment:
    DATABASE_URL: postgresql://quandian:${POSTGRES_PASSWORD:?set it in .env}@postgresql/quandian
    BROKER_URL: redis://redis:6379/0
    QUANDIAN_URL: ${QUANDIAN_URL:-http://localhost:8000}
    QUANDIAN_SECRET_KEY: ${QUANDIAN_SECRET_KEY:?set it in .env}
  volumes:
    - data:/data
    - ./encoders:/encoders:ro
  depends_on:
    postgresql: { condition: service_healthy }
    redis: { condition: service_healthy }

x-check: &check
  interval: 30s
  timeout: 20s
  start_period: 60s

services:
  web:
    <<: *quandian
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        VARIANT: ${VARIANT:-cpu}
    command: [serve, --host, 0.0.0.0, --no-workers, --no-tick]
    ports: ["${LISTEN:-127.0.0.1:8000}:8000"]
    healthcheck:
      <<: *check
      test: [CMD, python, -c, "import urllib.request as u; u.build_opener(u.ProxyHandler({})).open('http://127.0.0.1:8000/health/')"]

  worker:
    <<: *quandian
    command: [worker, --queue, default]
    healthcheck:
      <<: *check
      test: [CMD, quandian, alive, default]

  training:
    <<: *quandian
    command: [worker, --queue, training]
    healthcheck:
      <<: *check
      test: [CMD, quandian, alive, training]

  tick:
    <<: *quandian
    command: [tick]
    healthcheck:
      <<: *check
      test: [CMD, quandian, alive, tick]

  postgresql:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256m
    environment:
      POSTGRES_USER: quandian
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgresql:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, quandian]
      interval: 5s
      start_period: 60s

  # It needs no volume: the tick sends lost messages again.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  postgresql:
