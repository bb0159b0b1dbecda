# driftmon with PostgreSQL, Prometheus, Alertmanager and Grafana. Copy .env.example to .env and fill it in first.
name: driftmon

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]

x-postgres-image: &postgres-image postgres:17-alpine
x-store-password: &store-password ${STORE_PASSWORD:?copy .env.example to .env and fill it in}
x-reader-password: &reader-password ${READER_PASSWORD:?copy .env.example to .env and fill it in}

services:
  driftmon:
    <<: *service
    build: ../..
    command: [run, --config, /etc/driftmon/driftmon.yaml]
    environment:
      # The driver reads this itself, so the password needs no escaping for a URL.
      PGPASSWORD: *store-password
    volumes:
      # A folder, since a mounted file would not follow an editor that saves by renaming.
      - ./config:/etc/driftmon:ro
      - ../../config:/data:ro
    ports: ["127.0.0.1:11951:11951"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    stop_grace_period: 15s
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    <<: *service
    image: *postgres-image
    environment:
      POSTGRES_USER: driftmon
      POSTGRES_PASSWORD: *store-password
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which the server that sets up a new database does not listen on.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=driftmon]
      interval: 2s
      retries: 30

  # Runs once driftmon has created its views, and exits.
  grafana-role:
    <<: *service
    restart: "no"
    image: *postgres-image
    user: postgres
    command: [psql, --host=postgres, --username=driftmon, --file=/reader.sql]
    environment:
      PGPASSWORD: *store-password
      READER_PASSWORD: *reader-password
    volumes: ["../grafana/reader.sql:/reader.sql:ro"]
    depends_on:
      driftmon: {condition: service_healthy}

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.external-url=http://127.0.0.1:9090
    volumes: ["../prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    ports: ["127.0.0.1:9090:9090"]

  alertmanager:
    <<: *service
    image: prom/alertmanager:v0.28.1
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --web.external-url=http://127.0.0.1:9093
      - --cluster.listen-address=
    volumes: ["../alertmanager:/etc/alertmanager:ro", "alertmanager:/alertmanager"]
    ports: ["127.0.0.1:9093:9093"]

  grafana:
    <<: *service
    image: grafana/grafana:12.1.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?copy .env.example to .env and fill it in}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/now.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      READER_PASSWORD: *reader-password
    volumes:
      - ../grafana/provisioning:/etc/grafana/provisioning:ro
      - ../grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    depends_on:
      grafana-role: {condition: service_completed_successfully}

volumes:
  postgres:
  prometheus:
  alertmanager:
  grafana:
