from unittest.mock import Mock

import pytest

from crossgaze import DeviceError, InvalidRequestError, Translator
from crossgaze.engine.runtime import device
from crossgaze.engine.scheduling import cores


@pytest.fixture
def obstacle(monkeypatch):
    monkeypatch.setattr(device, "cuda_obstacle", Mock(return_value="the test has no GPU"))
    return device.cuda_obstacle


@pytest.mark.parametrize("choice", ["auto", "cuda"])
def test_working_cuda_is_taken_in_float16(obstacle, choice):
    obstacle.return_value = None
    chosen = device.choose_device(choice)
    assert (chosen.name, chosen.best_precision) == ("cuda", "float16")


def test_without_cuda_auto_takes_the_cpu_in_int8_and_says_why(zoo, obstacle, caplog):
    caplog.set_level("INFO", "crossgaze")
    with Translator(zoo.checkpoint("t5")) as translator:
        [model] = translator.models
    assert (model.device, model.precision) == ("cpu", "int8")
    assert "the test has no GPU" in model.device_reason
    assert f"cpu in int8 ({model.device_reason})" in caplog.text


def test_the_cpu_is_taken_without_touching_cuda(obstacle):
    assert device.choose_device("cpu").name == "cpu"
    assert not obstacle.called


def test_serve_stops_when_cuda_is_asked_for_in_vain(zoo, obstacle, cli):
    outcome = cli("serve", "--model", zoo.bundle("t5"), "--device", "cuda", "--port", 0)
    assert outcome == (1, "", "error: cannot use CUDA: the test has no GPU\n")


def test_int8_never_goes_to_cuda(zoo, obstacle):
    obstacle.return_value = None
    with Translator(zoo.bundle("t5", "int8")) as translator:
        assert translator.models[0].device == "cpu"
    with pytest.raises(DeviceError, match="use float16"):
        Translator(zoo.bundle("t5", "int8"), device="cuda")


def test_a_session_that_falls_back_on_the_cpu_is_an_error(monkeypatch):
    session = Mock(**{"get_providers.return_value": ["CPUExecutionProvider"]})
    monkeypatch.setattr(device.ort, "InferenceSession", Mock(return_value=session))
    monkeypatch.setattr(device, "_load_cuda", lambda: None)
    monkeypatch.setattr(device, "cuda_obstacle", device.cuda_obstacle.__wrapped__)
    with pytest.raises(DeviceError, match="CUDA libraries"):
        device.choose_device("cuda")


@pytest.mark.parametrize("choice", ["gpu", "cuda:", "cuda:-1", "cuda:0,1", "cpu:0", "", None, 0])
def test_a_wrong_device_is_refused_with_the_choices(choice):
    with pytest.raises(InvalidRequestError, match="cuda:N or cuda:all"):
        device.choose_device(choice)


@pytest.mark.parametrize(
    ("membership", "files", "quotas"),
    [
        ("0::/", {"cpu.max": "150000 100000\n"}, [1.5]),
        ("0::/", {"cpu.max": "max 100000\n"}, []),
        (
            "0::/pod/app",
            {"pod/cpu.max": "2 1", "pod/app/cpu.max": "4 1", "x/cpu.max": "1 1"},
            [4, 2],
        ),
        (
            "5:memory:/a\n4:cpu,cpuacct:/a",
            {
                "cpu,cpuacct/cpu.cfs_quota_us": "50000\n",
                "cpu,cpuacct/cpu.cfs_period_us": "100000\n",
            },
            [0.5],
        ),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, []),
        ("", {}, []),
    ],
    ids=["v2", "v2-unlimited", "v2-nested", "v1", "v1-unlimited", "none"],
)
def test_cgroup_quotas(tmp_path, membership, files, quotas):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    assert list(cores.cgroup_quotas(tmp_path, membership)) == quotas


@pytest.mark.parametrize(("quotas", "usable"), [([], 8), ([16], 8), ([4, 1.5], 2), ([0.1], 1)])
def test_usable_cores_are_the_tightest_limit_rounded_up(monkeypatch, quotas, usable):
    monkeypatch.setattr(cores.os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(cores, "cgroup_quotas", lambda *_: quotas)
    assert cores.usable_cores() == usable
