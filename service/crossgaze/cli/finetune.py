"""crossgaze finetune"""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from crossgaze.cli import flags
from crossgaze.cli.loading import ModelOptions
from crossgaze.cli.parsing import option_group
from crossgaze.cli.printing import say
from crossgaze.cli.train import importing_the_extra
from crossgaze.engine.scheduling.cores import usable_cores
from crossgaze.request_fields import language_code


def _usable_rate(rate: float | None) -> float | None:
    if rate is not None and not 0 < rate < 1:
        raise BadParameter("must be above 0 and below 1, as 5e-5 is")
    return rate


@option_group("options", ModelOptions, only=["offline", "firefox_registry", "device", "threads"])
def finetune(
    *,
    model: Annotated[
        str, Argument(help="A Firefox, T5, Marian, M2M100 or NLLB model: its name or its folder.")
    ],
    source: flags.Source,
    target: flags.Target,
    train_files: Annotated[
        list[Path], Option("--train", metavar="FILE...", help="TMX, XLIFF, PO, MO or TSV files.")
    ],
    output: Annotated[Path, Option(help="The model's folder. An unfinished run there resumes.")],
    dev_files: Annotated[
        list[Path] | None,
        Option("--dev", metavar="FILE...", help="To score on. Default: held out of --train."),
    ] = None,
    epochs: Annotated[
        int | None, Option(min=1, help="Default: from 8 for few pairs to 1 for many.")
    ] = None,
    learning_rate: Annotated[
        float | None,
        Option(
            callback=_usable_rate,
            help="Default: 1.5e-4 for Firefox's models, 5e-4 for T5, else 5e-5.",
        ),
    ] = None,
    options: ModelOptions,
) -> None:
    """Continue a pretrained model's training on your own translations."""
    languages = language_code(source, "--from"), language_code(target, "--to")
    with importing_the_extra():
        from crossgaze.tuning.base_checkpoint import read_base_checkpoint
        from crossgaze.tuning.datasets import prepare_datasets
        from crossgaze_models.finetuning import run
        from crossgaze_models.finetuning.output_folder import OutputFolder

    chosen = run.use_device(options.device, options.threads or usable_cores())
    folder = OutputFolder(output)  # before the wait for a download, or for large files
    start = read_base_checkpoint(model, *languages, options.offline, options.firefox_registry)
    with importing_the_extra():
        run.network_type(start.pretrained.family)  # it may import transformers
    datasets = prepare_datasets(start, languages, train_files, dev_files or [], say)
    schedule = datasets.schedule(start.pretrained, epochs, learning_rate)
    with folder.held():
        run.finetune(start.pretrained, datasets, schedule, folder, chosen, say)
    print(output)
