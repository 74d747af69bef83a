import re
from pathlib import Path

import pytest
import yaml
from typer.main import get_command

from crossgaze.api.settings import Settings
from crossgaze.cli.commands import app

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
# Compose removes a variable that it names and the shell lacks, so it cannot pass these on.
SET_BY_THE_IMAGE = {"CROSSGAZE_HOST", "CROSSGAZE_PORT", "CROSSGAZE_MODEL_DIR"}


@pytest.mark.parametrize("name", [each for each in SERVICES if each.startswith("crossgaze")])
def test_every_setting_is_passed_on_and_the_drain_has_time(name):
    flags = {each.envvar for each in get_command(app).commands["serve"].params if each.envvar}
    settings = flags | {f"CROSSGAZE_{each.upper()}" for each in Settings.model_fields}
    environment = SERVICES[name]["environment"]
    assert settings - environment.keys() == SET_BY_THE_IMAGE
    in_image = re.findall(r"CROSSGAZE_\w+(?==\S)", (ROOT / "Dockerfile").read_text())
    removed = {each for each in in_image if environment.get(each, "") is None}
    assert removed <= {"CROSSGAZE_FIREFOX_REGISTRY"}  # which is only an argument of the build
    assert SERVICES[name]["stop_grace_period"] == "${STOP_GRACE_PERIOD:-2m}"
