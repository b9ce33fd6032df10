# Two replicas on PostgreSQL, behind one address: http://127.0.0.1:3000/webhook.
# Put APP_ID, PRIVATE_KEY, WEBHOOK_SECRET and POSTGRES_PASSWORD in .env, then `docker compose up -d`.
name: whyred

services:
  whyred:
    build: .
    env_file: .env
    environment:
      DATABASE_URL: postgresql://whyred@postgres/whyred
      # Apart from the URL, where it would have to be percent-encoded.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
      HOST: 0.0.0.0
      PORT: "3000"
    deploy:
      replicas: 2
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped
    # Longer than SHUTDOWN_TIMEOUT_SECONDS.
    stop_grace_period: 30s
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: whyred
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: while it initialises, the image runs a temporary server on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, whyred]
      interval: 3s
      retries: 20
    restart: unless-stopped

  proxy:
    image: nginx:stable-alpine
    configs:
      - source: proxy
        target: /etc/nginx/conf.d/default.conf
    ports:
      - 127.0.0.1:3000:3000
    depends_on: [whyred]
    restart: unless-stopped

configs:
  proxy:
    content: |
      server {
        listen 3000;
        client_max_body_size 25m;
        # Docker's DNS. With the name in a variable, nginx follows replicas as they come and go.
        resolver 127.0.0.11 valid=5s ipv6=off;
        set $$replicas whyred;
        location ~ ^/(webhook|healthz|readyz)$$ {
          proxy_pass http://$$replicas:3000;
          proxy_connect_timeout 2s;
          # Safe for a POST, as a repeated delivery does nothing more.
          proxy_next_upstream error timeout http_503 non_idempotent;
        }
        location / { return 404; }
      }

volumes:
  postgres:
