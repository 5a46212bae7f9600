# Kafka, ClickHouse, a tracker with its standby, encoders and Grafana. Run `make .env` first; see docs/operations.md.
name: tingchao

x-tingchao: &tingchao
  build: { context: ., dockerfile: deploy/Dockerfile }
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  working_dir: /config
  volumes: ["cache:/cache", "./deploy/config:/config:ro"]

x-kafka-settings: &kafka-settings
  TINGCHAO_KAFKA: kafka:19092
  TINGCHAO_TOPIC: ${TINGCHAO_TOPIC:-weibo-posts}
  HF_ENDPOINT: ${HF_ENDPOINT:-https://huggingface.co}

x-tracker: &tracker
  <<: *tingchao
  command: [serve, --encoded, --host, 0.0.0.0]
  environment: &tracker-settings
    <<: *kafka-settings
    TINGCHAO_CLICKHOUSE: http://tingchao:${CLICKHOUSE_PASSWORD:?run make .env}@clickhouse:8123/tingchao
    TINGCHAO_TOKEN: ${TINGCHAO_TOKEN:?run make .env}
    TINGCHAO_ALLOWED_HOSTS: '["tracker", "standby"]'
    TINGCHAO_PUBLISHED_URL: http://127.0.0.1:8600 # where alerts link to, unless public_url is set
    TINGCHAO_PUBLIC_URL: ${TINGCHAO_PUBLIC_URL:-}
    TINGCHAO_LLM: ${WITH_GLM:+vllm}
    TINGCHAO_LLM_URL: ${WITH_GLM:+http://vllm:8000/v1}
    TINGCHAO_LLM_KEY: ${VLLM_API_KEY:?run make .env}
  depends_on:
    kafka: { condition: service_healthy }
    clickhouse: { condition: service_healthy }
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8600/healthz', timeout=4)"]
    interval: 15s
    timeout: 5s
    start_period: 60s

services:
  tracker:
    <<: *tracker
    ports: ["127.0.0.1:8600:8600"]

  standby: # the two are equals: whichever takes the lease first is the tracker
    <<: *tracker
    ports: ["127.0.0.1:8601:8600"]
    environment:
      <<: *tracker-settings
      TINGCHAO_PUBLISHED_URL: http://127.0.0.1:8601

  encoder:
    <<: *tingchao
    command: [encode, --heartbeat, /tmp/alive]
    environment: *kafka-settings
    deploy: { replicas: 2 }
    depends_on:
      kafka: { condition: service_healthy }
    healthcheck:
      test: [CMD-SHELL, "find /tmp/alive -mmin -2 | grep -q ."]
      interval: 30s
      timeout: 5s
      start_period: 10m

  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_NUM_PARTITIONS: 4
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "localhost:19092"]
      interval: 20s
      timeout: 15s
      start_period: 60s

  clickhouse:
    image: clickhouse/clickhouse-server:26.8.36.3
    restart: unless-stopped
    ports: ["127.0.0.1:8123:8123"]
    volumes:
      - clickhouse:/var/lib/clickhouse
      - ./deploy/clickhouse/no-logs.xml:/etc/clickhouse-server/config.d/no-logs.xml:ro
      - ./deploy/grafana/clickhouse-user.xml:/etc/clickhouse-server/users.d/grafana.xml:ro
    ulimits: { nofile: 262144 }
    environment:
      CLICKHOUSE_DB: tingchao
      CLICKHOUSE_USER: tingchao
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?run make .env}
      GRAFANA_CLICKHOUSE_PASSWORD: ${GRAFANA_CLICKHOUSE_PASSWORD:?run make .env}
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8123/ping"]
      interval: 10s
      timeout: 5s
      start_period: 60s

  grafana:
    image: grafana/grafana:13.2.4
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - grafana:/var/lib/grafana
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
    environment:
      GF_PLUGINS_PREINSTALL_SYNC: grafana-clickhouse-datasource@4.23.2
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_ADMIN_PASSWORD:?run make .env}
      GF_SECURITY_SECRET_KEY: ${GRAFANA_SECRET_KEY:?run make .env} # encrypts the stored password; the default is public
      GRAFANA_CLICKHOUSE_PASSWORD: ${GRAFANA_CLICKHOUSE_PASSWORD:?run make .env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/overview.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_SNAPSHOTS_EXTERNAL_ENABLED: "false" # or one click would publish posts
    depends_on:
      clickhouse: { condition: service_healthy }
    healthcheck:
      test: [CMD, wget, --quiet, --output-document, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 15s
      timeout: 5s
      start_period: 10m # the first start downloads the plugin

  vllm:
    profiles: [gpu]
    image: vllm/vllm-openai:v0.11.0
    restart: unless-stopped
    command: [--model, zai-org/GLM-4-9B-0414, --max-model-len, "4096"]
    shm_size: 2gb
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["models:/root/.cache/huggingface"]
    environment:
      VLLM_API_KEY: ${VLLM_API_KEY:?run make .env}
      HF_ENDPOINT: ${HF_ENDPOINT:-https://huggingface.co}
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health', timeout=4)"]
      interval: 30s
      timeout: 5s
      start_period: 60m

volumes:
  cache:
  clickhouse:
  grafana:
  kafka:
  models:
