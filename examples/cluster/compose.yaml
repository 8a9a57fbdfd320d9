# Untested: it was written without a container engine at hand.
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
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username dragline --dbname crawl
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    command: redis-server --save ""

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
        condition: service_started
    init: true
    restart: unless-stopped

volumes:
  database:
  archive:
