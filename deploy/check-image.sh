#!/usr/bin/env bash
# Builds the CPU image, starts it, and checks its user, its health check and a translation.
set -euo pipefail

usage() {
    cat <<'USAGE'
Usage: deploy/check-image.sh [--engine docker|buildah] [--base-image IMAGE] [--model-dir DIR]

  --engine      Default: docker if its engine answers, otherwise buildah.
  --base-image  Replaces the Dockerfile's base image.
  --model-dir   A folder of bundles, one of them en-de, mounted read-only and served offline.
                Without it the container downloads and exports the default model.

buildah takes its own settings from the environment, such as BUILDAH_ISOLATION and STORAGE_DRIVER.
USAGE
}

fail() {
    echo "check-image: $*" >&2
    exit 1
}

readonly image=localhost/crossgaze:check container=crossgaze-check-$$ start_seconds=900
engine=""
build_flags=(--target cpu --tag "$image")
run_flags=()

while (($#)); do
    case $1 in
        -h | --help) usage && exit ;;
        --engine | --base-image | --model-dir) (($# > 1)) || fail "$1 needs a value" ;;
        *) fail "unknown option $1; see --help" ;;
    esac
    case $1 in
        --engine) engine=$2 ;;
        --base-image) build_flags+=(--build-arg "BASE_IMAGE=$2") ;;
        --model-dir)
            [[ -d $2 ]] || fail "--model-dir $2 is not a folder"
            run_flags+=(--volume "$(cd "$2" && pwd):/models:ro")
            run_flags+=(--env CROSSGAZE_MODEL_DIR=/models --env CROSSGAZE_OFFLINE=1)
            ;;
    esac
    shift 2
done

if [[ -z $engine ]]; then
    if docker info >/dev/null 2>&1; then engine=docker; else engine=buildah; fi
fi
[[ $engine == docker || $engine == buildah ]] || fail "--engine is docker or buildah, not $engine"
for program in "$engine" curl python3; do
    command -v "$program" >/dev/null || fail "$program is not installed"
done

cd "$(dirname "$0")/.."
# Not 8000, which also shows that the health check follows CROSSGAZE_PORT.
port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
run_flags+=(--env "CROSSGAZE_PORT=$port")
server=""

if [[ $engine == docker ]]; then
    build() { docker build "${build_flags[@]}" .; }
    setting() { docker image inspect --format "{{range .Config.$1}}{{println .}}{{end}}" "$image"; }
    inside() { docker exec "$container" "$@"; }
    start() {
        docker run --init --name "$container" --publish "127.0.0.1:$port:$port" \
            "${run_flags[@]}" "$image" &
    }
    remove() { docker rm --force --volumes "$container"; }
else
    # buildah may share the host's network, where the server should stay on loopback.
    run_flags+=(--network host --env CROSSGAZE_HOST=127.0.0.1)
    # The OCI format has no health check.
    build() { buildah build --format docker --layers "${build_flags[@]}" .; }
    setting() {
        buildah inspect --type image --format "{{range .Docker.Config.$1}}{{println .}}{{end}}" "$image"
    }
    inside() { buildah run "${run_flags[@]}" "$container" -- "$@"; }
    start() {
        buildah from --pull-never --name "$container" "$image" >/dev/null
        # `buildah run` ignores the image's own command.
        read_words < <(setting Entrypoint && setting Cmd)
        buildah run "${run_flags[@]}" "$container" -- "${words[@]}" &
    }
    remove() { buildah rm "$container"; }
fi

# Fills `words` with the non-empty lines of standard input.
read_words() {
    words=()
    while IFS= read -r word; do
        if [[ -n $word ]]; then words+=("$word"); fi
    done
}

clean_up() {
    if [[ -n $server ]] && kill "$server" 2>/dev/null; then wait "$server" || true; fi
    remove >/dev/null 2>&1 || true
}

request() { curl --silent --fail --noproxy '*' --max-time 60 "http://127.0.0.1:$port$1" "${@:2}"; }

build
trap clean_up EXIT
start
server=$!

deadline=$((SECONDS + start_seconds))
until request /health/ready >/dev/null; do
    kill -0 "$server" 2>/dev/null || fail "the container stopped before it was ready"
    ((SECONDS < deadline)) || fail "the container was not ready after $start_seconds seconds"
    sleep 1
done

user=$(inside id -u)
((user != 0)) || fail "the container runs as root"
inside test -w /cache || fail "user $user cannot write to /cache"

read_words < <(setting Healthcheck.Test)
[[ ${words[0]:-} == CMD ]] || fail "the image has no health check"
inside "${words[@]:1}" || fail "the image's health check fails on a ready server"

reply=$(request /v1/translate --header 'Content-Type: application/json' \
    --data '{"text": "Good morning.", "source": "en", "target": "de", "attention": true}') ||
    fail "the translation request failed"
[[ $reply == *'Guten Morgen'* && $reply == *'"attention":[['* ]] ||
    fail "expected 'Guten Morgen' with an attention matrix, got: $reply"

echo "check-image: stopping the container, which buildah reports as an error"
trap - EXIT
clean_up
echo "check-image: passed with $engine: user $user, healthy, 'Good morning.' gave 'Guten Morgen'"
