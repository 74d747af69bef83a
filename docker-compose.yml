# docker compose up                                on the CPU, at http://127.0.0.1:8000
# docker compose --profile gpu up crossgaze-gpu    on a GPU, at http://127.0.0.1:8001
# docker compose --profile postgres up crossgaze-postgres    with PostgreSQL, at http://127.0.0.1:8002

x-service: &service
  # A name without a value is passed on only if it is set in the shell or in .env. The address,
  # the port, the cache and the folder of baked-in models are the image's own.
  environment: &environment
    CROSSGAZE_API_KEY:
    CROSSGAZE_CORS_ORIGIN:
    CROSSGAZE_CUDA_GRAPHS:
    CROSSGAZE_DATABASE:
    CROSSGAZE_DEVICE: ${CROSSGAZE_DEVICE:-cpu}
    CROSSGAZE_FIREFOX_REGISTRY:
    CROSSGAZE_HEADER_SECONDS:
    CROSSGAZE_KEEP_FILES_SECONDS:
    CROSSGAZE_KERNELS:
    CROSSGAZE_KEYS:
    CROSSGAZE_LANGUAGES:
    CROSSGAZE_LOG_FORMAT:
    CROSSGAZE_MAX_ATTENTION_CELLS:
    CROSSGAZE_MAX_BEAM_SIZE:
    CROSSGAZE_MAX_BODY_BYTES:
    CROSSGAZE_MAX_BYTES_IN_PROGRESS:
    CROSSGAZE_MAX_CONNECTIONS:
    CROSSGAZE_MAX_FILE_BYTES:
    CROSSGAZE_MAX_GLOSSARIES:
    CROSSGAZE_MAX_JOBS:
    CROSSGAZE_MAX_MODEL_MEMORY:
    CROSSGAZE_MAX_REQUESTS:
    CROSSGAZE_MAX_STORED_BYTES:
    CROSSGAZE_MAX_TEXTS:
    CROSSGAZE_MEMORY:
    CROSSGAZE_MODEL:
    CROSSGAZE_OFFLINE:
    CROSSGAZE_PRECISION:
    CROSSGAZE_STUCK_SECONDS:
    CROSSGAZE_TAKEOVER_SECONDS:
    CROSSGAZE_THREADS:
    CROSSGAZE_UPLOAD_SECONDS:
    HF_ENDPOINT:
    HF_TOKEN:
    OTEL_EXPORTER_OTLP_ENDPOINT:
    OTEL_EXPORTER_OTLP_HEADERS:
    OTEL_EXPORTER_OTLP_PROTOCOL:
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT:
    OTEL_RESOURCE_ATTRIBUTES:
    OTEL_SDK_DISABLED:
    OTEL_SERVICE_NAME:
    OTEL_TRACES_EXPORTER:
    OTEL_TRACES_SAMPLER:
    OTEL_TRACES_SAMPLER_ARG:
  volumes:
    - model-cache:/cache
    - store:/data
    # For a keys file, memories and your own models: CONFIG_DIR=./config CROSSGAZE_KEYS=/config/keys.toml
    - ${CONFIG_DIR:-config}:/config:ro
  # 90 s for accepted requests, and 30 s for their last writes. An idle service stops at once.
  stop_grace_period: ${STOP_GRACE_PERIOD:-2m}
  # Lets a stop signal end a first start that is still downloading.
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-build: &build
  context: .
  args:
    - BASE_IMAGE
    - CROSSGAZE_FIREFOX_REGISTRY
    - LANGUAGES

services:
  crossgaze:
    <<: *service
    build:
      <<: *build
      target: cpu
    ports:
      - "${PUBLISH_HOST:-127.0.0.1}:${PUBLISH_PORT:-8000}:8000"

  crossgaze-gpu:
    <<: *service
    profiles: [gpu]
    build:
      <<: *build
      target: cuda
    environment:
      <<: *environment
      CROSSGAZE_DEVICE: ${CROSSGAZE_DEVICE:-cuda}
    ports:
      - "${PUBLISH_HOST:-127.0.0.1}:${PUBLISH_GPU_PORT:-8001}:8000"
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]

  crossgaze-postgres:
    <<: *service
    profiles: [postgres]
    build:
      <<: *build
      target: cpu
    environment:
      <<: *environment
      CROSSGAZE_DATABASE: postgresql://crossgaze@postgres/crossgaze
      PGPASSWORD: ${POSTGRES_PASSWORD:-crossgaze}
    depends_on:
      postgres:
        condition: service_healthy
    ports:
      - "${PUBLISH_HOST:-127.0.0.1}:${PUBLISH_POSTGRES_PORT:-8002}:8000"

  # It publishes no port, so only these services reach it.
  postgres:
    profiles: [postgres]
    image: postgres:17
    environment:
      POSTGRES_USER: crossgaze
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-crossgaze}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=crossgaze]
      interval: 2s
      retries: 30

volumes:
  config:
  model-cache:
  store:
  postgres:
