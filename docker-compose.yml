# docker compose up                                on the CPU, at http://127.0.0.1:8000
# docker compose --profile gpu up crossgaze-gpu    on a GPU, at http://127.0.0.1:8001

x-service: &service
  # A name without a value is passed on only if it is set in the shell or in .env.
  environment:
    - CROSSGAZE_CUDA_GRAPHS
    - CROSSGAZE_LANGUAGES
    - CROSSGAZE_MAX_MODEL_MEMORY
    - CROSSGAZE_MODEL
    - CROSSGAZE_OFFLINE
    - CROSSGAZE_PRECISION
    - CROSSGAZE_THREADS
    - HF_TOKEN
  volumes:
    - model-cache:/cache
  # Lets a stop signal end a first start that is still downloading.
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-build: &build
  context: .
  args:
    - BASE_IMAGE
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
    ports:
      - "${PUBLISH_HOST:-127.0.0.1}:${PUBLISH_GPU_PORT:-8001}:8000"
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]

volumes:
  model-cache:
