import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.server import serving

ROOT = Path(__file__).parents[2]
MANIFESTS = ROOT / "deploy" / "kubernetes"
variants = pytest.mark.parametrize("variant", ["cpu", "gpu"])


def findings(*files):
    """An unknown kind only warns, so any output counts."""
    run = subprocess.run(
        [sys.executable, "-m", "kubernetes_validate", "--strict", "--quiet", *files],
        capture_output=True,
        encoding="utf-8",
    )
    return run.stdout + run.stderr + (f"exit status {run.returncode}" if run.returncode else "")


def objects(variant):
    texts = [(MANIFESTS / f"{name}.yaml").read_text() for name in ("common", variant)]
    return {each["kind"]: each for text in texts for each in yaml.safe_load_all(text)}


def pod(variant):
    return objects(variant)["Deployment"]["spec"]["template"]["spec"]


def test_manifests_fit_the_api_schemas():
    files = sorted(MANIFESTS.glob("*.yaml"))
    assert files
    assert findings(*files) == ""


@pytest.mark.parametrize(
    ("right", "wrong"), [("maxUnavailable", "maxUnavailible"), ("PodDisruptionBudget", "PodBudget")]
)
def test_validation_notices_an_unknown_field_or_kind(tmp_path, right, wrong):
    broken = tmp_path / "broken.yaml"
    broken.write_text((MANIFESTS / "common.yaml").read_text().replace(right, wrong))
    assert wrong.lower() in findings(broken).lower()


@variants
def test_objects_refer_to_each_other(variant):
    found = objects(variant)
    deployment, service = found["Deployment"], found["Service"]["spec"]
    labels = deployment["spec"]["template"]["metadata"]["labels"]
    assert service["selector"] == deployment["spec"]["selector"]["matchLabels"] == labels
    assert found["PodDisruptionBudget"]["spec"]["selector"]["matchLabels"] == labels
    scaled = found["HorizontalPodAutoscaler"]["spec"]["scaleTargetRef"]
    assert scaled["name"] == deployment["metadata"]["name"]
    assert service["ports"][0]["targetPort"] == pod(variant)["containers"][0]["ports"][0]["name"]


@variants
def test_pods_fit_the_image(variant):
    image, spec = (ROOT / "Dockerfile").read_text(), pod(variant)
    assert f"USER {spec['securityContext']['runAsUser']}:" in image
    assert f"CROSSGAZE_PORT={spec['containers'][0]['ports'][0]['containerPort']} " in image
    mounts = {mount["mountPath"] for mount in spec["containers"][0]["volumeMounts"]}
    assert re.search(r"VOLUME (\S+)", image)[1] in mounts
    # A Service named crossgaze would otherwise set CROSSGAZE_PORT.
    assert spec["enableServiceLinks"] is False


def test_variants_differ_only_in_their_hardware():
    cpu, gpu = pod("cpu"), pod("gpu")
    del gpu["tolerations"]
    assert gpu["containers"][0]["resources"]["limits"]["nvidia.com/gpu"] == 1
    for field in ("image", "env", "resources"):
        del cpu["containers"][0][field], gpu["containers"][0][field]
    assert cpu == gpu


def test_the_service_answers_the_probes_and_has_the_autoscalers_metric(zoo):
    container = pod("cpu")["containers"][0]
    (metric,) = objects("gpu")["HorizontalPodAutoscaler"]["spec"]["metrics"]
    with serving("--model", zoo.bundle("marian"), env={"CROSSGAZE_API_KEY": "key"}) as server:
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            assert server.client.get(container[probe]["httpGet"]["path"]).status_code == 200
        metrics = server.client.get("/metrics", headers={"Authorization": "Bearer key"})
    assert f"\n{metric['pods']['metric']['name']} " in metrics.text
