"""crossgaze check"""

import platform

import onnxruntime
from typer import Exit

from crossgaze.catalog.sources import default_models
from crossgaze.cli.loading import ModelOptions
from crossgaze.cli.parsing import option_group
from crossgaze.diagnostics import BEAM_SIZE, Checkup, check_model
from crossgaze.engine.scheduling.cores import usable_cores
from crossgaze.errors import CrossgazeError
from crossgaze.version import __version__


@option_group("models", ModelOptions, without=["languages"])
def check(*, models: ModelOptions) -> None:
    """Test whether this machine translates rightly, where, and how fast. Exits with 1 if not."""
    names = models.names() or default_models()[:1]
    _row(
        "versions",
        f"crossgaze {__version__}, ONNX Runtime {onnxruntime.__version__}, "
        f"Python {platform.python_version()}, {platform.system()} {platform.machine()}",
    )
    _row("cores", str(usable_cores()))
    failed = False
    for name in names:
        print()
        _row("model", str(name))
        try:
            checkup = check_model(
                name,
                models.device,
                models.precision,
                models.threads,
                models.offline,
                models.firefox_registry,
            )
        except CrossgazeError as error:
            _row("verdict", f"FAILED: {error}")
            failed = True
            continue
        _report(checkup)
        failed |= not checkup.passes
    if failed:
        raise Exit(1)


def _report(checkup: Checkup) -> None:
    info, nodes = checkup.model, checkup.placement
    agreement, speed = checkup.agreement, checkup.speed
    _row("provider", f"{info.device} ({info.device_reason})")
    _row("precision", info.precision)
    placed = f"{nodes.on_device} on {info.device}"
    if info.device != "cpu":
        placed += (
            f", {nodes.shape_arithmetic} of shape arithmetic on the CPU by design, "
            f"{nodes.copies} copy to or from it, "
            f"{nodes.fallbacks.total()} fell back to the CPU"
        )
    _row("nodes", placed)
    for node, count in nodes.fallbacks.most_common():
        _row("fell back", f"{node} ({count})")
    if captures := checkup.captures:
        same = "each step is one CUDA graph, and gives what an uncaptured step does"
        cause = captures.unused_because or captures.fault
        _row("captured", f"no: {cause}" if cause else f"yes: {same}")
    _row("reference", agreement.reference)
    _row("same text", f"{agreement.same_text} of {agreement.sentences} sentences")
    _row(
        "log probs",
        f"differ by {agreement.search_error:.4f} searched and {agreement.score_error:.4f} forced, "
        f"on average; the limit is {agreement.tolerance}",
    )
    _row(
        "speed",
        f"{speed.sentences_a_second:.1f} sentences a second in a batch of {speed.batch}, "
        f"{speed.seconds_alone * 1000:.0f} ms for one alone (beam {BEAM_SIZE})",
    )
    _row("verdict", _verdict(checkup))


def _verdict(checkup: Checkup) -> str:
    if not checkup.agreement.holds:
        return f"FAILED: the results differ from those of {checkup.agreement.reference}"
    if not checkup.passes:
        return "FAILED: CUDA graphs do not work here; set CROSSGAZE_CUDA_GRAPHS=off"
    if checkup.model.device == "cpu":
        return "works on the CPU; no GPU is used"
    if checkup.placement.fallbacks:
        return "works on the GPU, slowed by the nodes that fell back; try a newer ONNX Runtime"
    return "works on the GPU"


def _row(label: str, text: str) -> None:
    print(f"{label:11}{text}", flush=True)
