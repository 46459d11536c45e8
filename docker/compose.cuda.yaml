# With VARIANT=cuda in .env: docker compose -f compose.yaml -f compose.cuda.yaml up -d --build
services:
  training:
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]
