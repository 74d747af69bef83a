# Targets: cpu (the default) and cuda.
# --build-arg LANGUAGES=en,de,es bakes those languages' models in, to be served with no network.
# --build-arg CROSSGAZE_FIREFOX_REGISTRY=URL fetches Firefox's models for that from a mirror.
# The base needs glibc, and python3 (3.11 or later) with its venv module.
ARG BASE_IMAGE=python:3.11-slim-bookworm


FROM ${BASE_IMAGE} AS builder
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/venv/bin:$PATH
RUN python3 -m venv /opt/venv
WORKDIR /src


# The dependency layers see these lists alone, so no other edit rebuilds them.
FROM builder AS requirements
COPY pyproject.toml ./
RUN python -c "import pathlib, tomllib; \
project = tomllib.loads(pathlib.Path('pyproject.toml').read_text())['project']; \
pathlib.Path('cpu.txt').write_text('\n'.join(project['dependencies'] + project['optional-dependencies']['otel'])); \
pathlib.Path('cuda.txt').write_text('\n'.join(project['optional-dependencies']['cuda']))"


FROM builder AS cpu-dependencies
COPY --from=requirements /src/cpu.txt ./
RUN pip install --no-cache-dir --requirement cpu.txt


FROM cpu-dependencies AS cuda-dependencies
COPY --from=requirements /src/cuda.txt ./
RUN pip install --no-cache-dir --requirement cpu.txt --requirement cuda.txt


FROM builder AS package
COPY . .
RUN pip install --no-cache-dir --no-deps --prefix /package .


# Stages of their own, so that the downloaded checkpoints stay out of the image.
FROM cpu-dependencies AS puller
COPY --from=package /package /opt/venv
RUN mkdir /models


FROM puller AS cpu-models
ARG LANGUAGES=
ARG CROSSGAZE_FIREFOX_REGISTRY=
RUN [ -z "$LANGUAGES" ] || crossgaze pull --languages "$LANGUAGES" --precision int8 --output /models


FROM puller AS cuda-models
ARG LANGUAGES=
ARG CROSSGAZE_FIREFOX_REGISTRY=
RUN [ -z "$LANGUAGES" ] || crossgaze pull --languages "$LANGUAGES" --precision float16 --output /models


FROM ${BASE_IMAGE} AS runtime
RUN useradd --uid 10001 --user-group --create-home crossgaze \
    && install --directory --owner crossgaze --group crossgaze /cache /data
ENV PATH=/opt/venv/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    CROSSGAZE_HOST=0.0.0.0 \
    CROSSGAZE_PORT=8000 \
    CROSSGAZE_CACHE=/cache/crossgaze \
    HF_HOME=/cache/huggingface \
    XDG_DATA_HOME=/data
# A number, so that Kubernetes can verify runAsNonRoot.
USER 10001:10001
WORKDIR /home/crossgaze
VOLUME /cache
EXPOSE 8000
# The port stays closed while a first start downloads and exports its models.
# http.client, unlike urllib, ignores a proxy that is set for those downloads.
HEALTHCHECK --interval=10s --timeout=5s --start-period=15m --retries=3 \
    CMD ["python", "-c", "import http.client, os, sys; server = http.client.HTTPConnection('127.0.0.1', int(os.environ['CROSSGAZE_PORT']), timeout=4); server.request('GET', '/health/ready'); sys.exit(server.getresponse().status != 200)"]
ENTRYPOINT ["crossgaze"]
CMD ["serve"]


# CUDA and cuDNN come from wheels, and the driver from the host, so the base is the same.
FROM runtime AS cuda
ARG LANGUAGES=
COPY --from=cuda-dependencies /opt/venv /opt/venv
COPY --from=cuda-models /models /models
COPY --from=package /package /opt/venv
ENV CROSSGAZE_MODEL_DIR=${LANGUAGES:+/models}
# Without a usable GPU this image stops with the cause instead of serving slowly.
ENV CROSSGAZE_DEVICE=cuda NVIDIA_DRIVER_CAPABILITIES=compute,utility


FROM runtime AS cpu
ARG LANGUAGES=
COPY --from=cpu-dependencies /opt/venv /opt/venv
COPY --from=cpu-models /models /models
COPY --from=package /package /opt/venv
ENV CROSSGAZE_DEVICE=cpu CROSSGAZE_MODEL_DIR=${LANGUAGES:+/models}
