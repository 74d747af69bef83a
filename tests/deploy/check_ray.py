"""Drive deploy/ray_serve.py with an English to German bundle. `make check-ray` runs this."""

import http.client
import ipaddress
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from tests.support.server import serving

LAUNCHER = Path(__file__).parents[2] / "deploy" / "ray_serve.py"
PORT = 8000
PATIENCE = 180  # seconds; reached only when something hangs
KEY = {"Authorization": "Bearer check-key"}
REQUESTS = [
    {"text": f"The {thing} is {quality}.", "source": "en", "target": "de"}
    for thing in ("house", "garden", "river", "street", "book", "train")
    for quality in ("small", "very old", "near", "quiet")
]


def wait_for(what, condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(1)


def translate_all(client):
    def translate(request):
        reply = client.post("/v1/translate", json=request, headers=KEY)
        assert reply.status_code == 200, f"{reply.status_code}: {reply.text}"
        assert len(reply.headers.get_list("X-Request-ID")) == 1
        return outcome(reply.json())

    with ThreadPoolExecutor(8) as clients:
        return list(clients.map(translate, REQUESTS))


def outcome(reply):
    """Without its numbers, whose last digits depend on a sentence's neighbours in a batch."""
    return json.loads(json.dumps(reply), parse_float=lambda _: None)


def answered_by_replica(client):
    """Each scrape reaches one replica, which its start time identifies."""
    answered = {}
    for _ in range(24):
        families = text_string_to_metric_families(client.get("/metrics", headers=KEY).text)
        samples = [sample for family in families for sample in family.samples]
        (started,) = (each.value for each in samples if each.name == "process_start_time_seconds")
        answered[started] = sum(
            int(each.value)
            for each in samples
            if each.name == "crossgaze_requests_total"
            and each.labels == {"route": "/v1/translate", "status": "200"}
        )
    return answered


def replica_processes(launcher):
    found = []
    for child in psutil.Process(launcher.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if " ".join(child.cmdline()).startswith("ray::ServeReplica"):
                found.append(child)
    return found


def begin_request():
    """Holds a request in progress at no cost in CPU. Returns the function that completes it."""
    body = json.dumps(REQUESTS[0]).encode()
    connection = http.client.HTTPConnection("127.0.0.1", PORT, timeout=PATIENCE)
    headers = KEY | {"Content-Type": "application/json", "Content-Length": str(len(body))}
    connection.request("POST", "/v1/translate", body[:1], headers)

    def finish():
        connection.send(body[1:])
        reply = connection.getresponse()
        assert reply.status == 200, f"{reply.status}: {reply.read()}"
        return outcome(json.load(reply))

    return finish


@contextmanager
def ray_serve(variables):
    with tempfile.TemporaryDirectory(prefix="ray") as home:
        # Without this file Ray asks the clouds' metadata addresses, even with usage stats off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        log = Path(home, "log")
        with log.open("wb") as output:
            launcher = subprocess.Popen(
                [sys.executable, LAUNCHER, "--max-replicas", "2", "--target-requests", "1"],
                env=os.environ | variables | {"HOME": home, "RAY_TMPDIR": home},
                cwd=home,
                stdout=output,
                stderr=output,
            )
        try:
            wait_for("Ray", lambda: launcher.poll() is not None or "is ready at" in log.read_text())
            assert launcher.poll() is None, "the launcher stopped"
            yield launcher
        except BaseException:
            print(log.read_text(), file=sys.stderr)
            raise
        finally:
            launcher.terminate()
            launcher.wait(PATIENCE)


def deploy_again(launcher, **changes):
    # What a client of the launcher's own Ray needs: its token, and loopback as its address.
    client = {"RAY_AUTH_MODE": "token", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    run = subprocess.run(
        [sys.executable, LAUNCHER, "--ray-address", "auto", "--max-replicas", "1"],
        env=psutil.Process(launcher.pid).environ() | client | changes,
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE,
    )
    assert run.returncode == 0, run.stderr


def check(launcher, client, expected):
    assert client.get("/health/ready").status_code == 200
    assert client.post("/v1/translate", json=REQUESTS[0]).status_code == 401
    too_many = REQUESTS[0] | {"text": ["a", "b", "c"]}
    assert client.post("/v1/translate", json=too_many, headers=KEY).status_code == 413
    stream = client.post("/v1/translate/stream", json=REQUESTS[0], headers=KEY)
    assert stream.status_code == 200 and stream.text.startswith("event: "), stream.text
    print("ok: the key and a limit come from CROSSGAZE_* variables, and streams pass the proxy")

    (first,) = answered_by_replica(client)
    held = [begin_request() for _ in range(8)]
    wait_for("a second replica", lambda: len(replica_processes(launcher)) == 2)
    # Ray prefers the idle replica, so the first is not seen again until its requests finish.
    wait_for("its first reply", lambda: answered_by_replica(client).keys() - {first})
    assert all(finish() == expected[0] for finish in held)
    wait_for("replies from both", lambda: len(answered_by_replica(client)) == 2)
    print("ok: load raised one replica to two")

    before = answered_by_replica(client)
    assert translate_all(client) == expected
    shares = [count - before[replica] for replica, count in answered_by_replica(client).items()]
    assert len(shares) == 2 and all(shares) and sum(shares) == len(REQUESTS), shares
    print(f"ok: {len(REQUESTS)} results equal a single server's; the replicas answered {shares}")

    victim, other = replica_processes(launcher)
    listening = [each for each in psutil.net_connections() if each.status == "LISTEN"]
    exposed = [each for each in listening if not is_loopback(each.laddr.ip)]
    # Ray has no setting for the address of a replica's gRPC port.
    assert all(each.pid in (victim.pid, other.pid) for each in exposed), exposed
    assert len(exposed) <= 2, exposed
    print(f"ok: of {len(listening)} ports, only {len(exposed)}, the replicas', are not on loopback")

    victim.kill()
    victim.wait(PATIENCE)
    assert translate_all(client) == expected
    print(f"ok: after SIGKILL to replica {victim.pid}, all {len(REQUESTS)} results are the same")
    wait_for("its replacement", lambda: answered_by_replica(client).keys() - before.keys())
    print("ok: a new replica took its place")

    deploy_again(launcher, CROSSGAZE_MAX_TEXTS="3")
    assert client.post("/v1/translate", json=too_many, headers=KEY).status_code == 200
    print("ok: --ray-address deployed a new limit to the running Ray, and returned")

    finish = begin_request()
    time.sleep(2)  # lets the proxy hand it to a replica
    launcher.terminate()
    wait_for("the drain", lambda: client.get("/health/ready").status_code != 200)
    assert finish() == expected[0]
    assert launcher.wait(PATIENCE) == 0
    print("ok: SIGTERM failed readiness, finished a request in progress and exited 0")


def is_loopback(ip):
    return ipaddress.ip_address(ip.removeprefix("::ffff:")).is_loopback


def main(bundle):
    if [name for name, link in psutil.net_if_stats().items() if link.isup] != ["lo"]:
        sys.exit("error: this needs a network with loopback alone; run `make check-ray`")
    for name in [name for name in os.environ if name.startswith(("CROSSGAZE_", "RAY_"))]:
        del os.environ[name]
    variables = {
        "CROSSGAZE_MODEL": str(Path(bundle).resolve()),
        "CROSSGAZE_OFFLINE": "1",
        "CROSSGAZE_DEVICE": "cpu",
        "CROSSGAZE_THREADS": "1",
        "CROSSGAZE_API_KEY": "check-key",
        "CROSSGAZE_MAX_TEXTS": "2",
        # Requests are held open by their bodies for as long as a second replica takes to start.
        "CROSSGAZE_UPLOAD_SECONDS": str(PATIENCE),
        "ORT_DISABLE_TELEMETRY": "1",
    }
    with serving(env=variables) as single:
        expected = translate_all(single.client)
    address = f"http://127.0.0.1:{PORT}"
    with (
        ray_serve(variables) as launcher,
        httpx.Client(base_url=address, timeout=PATIENCE, trust_env=False) as client,
    ):
        check(launcher, client, expected)


if __name__ == "__main__":
    main(sys.argv[1])
