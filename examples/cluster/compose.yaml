# `docker compose config` accepts this file. No image was built, and no container was started.
#
#   export PGPASSWORD=…
#   docker compose up -d --scale worker=4
#   docker compose run --rm worker crawl https://example.com/ --archive /archive --detach
#   docker compose run --rm worker status
services:
  postgres:
    image: postgres:15
    environment:
      POSTGRES_DB: crawl
      POSTGRES_USER: dragline
      POSTGRES_PASSWORD: ${PGPASSWORD:?choose a password}
    volumes:
      - database:/var/lib/postgresql/data
    # Parallel queries may need more than Docker's 64 MB.
    shm_size: 256mb
    restart: unless-stopped
    healthcheck:
      # While the image makes the database, its server listens on a socket file alone.
      test: pg_isready --host 127.0.0.1 --username dragline --dbname crawl
      interval: 2s
      retries: 30

  # It has no password, so publish no port of it.
  redis:
    image: redis:7
    command: redis-server --save "" --maxmemory-policy noeviction
    restart: unless-stopped
    healthcheck:
      test: redis-cli ping
      interval: 2s
      retries: 30

  worker:
    build:
      context: ../..
      dockerfile: examples/cluster/Dockerfile
    environment:
      DRAGLINE_DB: postgres://dragline@postgres/crawl
      DRAGLINE_QUEUE: redis://redis
      PGPASSWORD: ${PGPASSWORD}
    volumes:
      - archive:/archive
    depends_on:
      postgres:
        condition: service_healthy
      redis:
        condition: service_healthy
    init: true
    restart: unless-stopped

volumes:
  database:
  archive:
