"""Write a checkpoint as a bundle."""

from collections.abc import Callable
from pathlib import Path

import onnx

from crossgaze_base.bundle import WEIGHTS, stamp, write_manifest
from crossgaze_base.errors import ModelError, one_line
from crossgaze_base.manifest import Manifest, Precision
from crossgaze_export.graphs.builder import Builder, WeightFile
from crossgaze_export.graphs.contract import BUILDERS
from crossgaze_export.graphs.fixed_shapes import FIXED_BUILDERS
from crossgaze_export.readers.exportable import Exportable


def write_bundle(
    checkpoint: Exportable,
    folder: Path,
    precision: Precision,
    progress: Callable[[float], None] = lambda share: None,
) -> None:
    """Write the bundle into an empty folder, and call `progress` with the share that is done."""
    for name, content in checkpoint.files.items():
        (folder / name).write_bytes(content)
    functions: set[str] = set()
    builders = BUILDERS | ({} if precision == "int8" else FIXED_BUILDERS)
    with (folder / WEIGHTS).open("wb") as file:
        weights = WeightFile(file)
        for done, (name, build) in enumerate(builders.items(), start=1):
            graph = Builder(name, weights, precision)
            try:
                build(graph, checkpoint.network)
            except ValueError as error:
                raise ModelError(f"the weights do not fit together: {one_line(error)}") from error
            (folder / f"{name}.onnx").write_bytes(graph.serialize())
            functions |= graph.function_names
            progress(done / len(builders))
    for name in builders:
        onnx.checker.check_model(folder / f"{name}.onnx")
    manifest = Manifest(
        precision=precision,
        model=checkpoint.card,
        dimensions=checkpoint.network.dimensions,
        alignment_heads=list(checkpoint.alignment_heads),
        tables=list(weights.tables.values()),
        functions=sorted(functions),
        files={path.name: stamp(path) for path in sorted(folder.iterdir())},
    )
    write_manifest(folder, manifest)
