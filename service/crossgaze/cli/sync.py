"""crossgaze sync"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from filelock import Timeout
from typer import Argument, Context, Exit, Option

from crossgaze.cli import flags
from crossgaze.cli.loading import ModelOptions, open_translator, read_memories
from crossgaze.cli.parsing import option_group
from crossgaze.cli.printing import say
from crossgaze.cli.sync_printing import Printer
from crossgaze.errors import CrossgazeError
from crossgaze.formats.file_types import KINDS
from crossgaze.formats.output import check_writable
from crossgaze.sync.language_run import results
from crossgaze.sync.pages.links import Site
from crossgaze.sync.project.inputs import find_lock, glossaries, inputs_of, refuse_overwriting
from crossgaze.sync.project.outputs import chosen, find_outputs, resolved
from crossgaze.sync.project.settings import NAME, Project, read_project
from crossgaze.sync.report import RunReport
from crossgaze.sync.run import SyncRun
from crossgaze.sync.stored.archive import SyncArchive
from crossgaze.sync.stored.journal import journal_path
from crossgaze.sync.stored.lock import Lock
from crossgaze.translator import Translator
from crossgaze.util.progress import progress_bar
from crossgaze_base.atomic import exclusive

_ACTIONS = ("check", "accept", "adopt", "prune", "verbose", "config")
_SETTINGS = {"targets": "to", "source": "from", "pattern": "output", "text_format": "format"}
Patterns = list[str] | None


@option_group("options", flags.TranslationOptions)
@option_group("models", ModelOptions)
def sync(
    *,
    context: Context,
    sources: Annotated[
        list[Path] | None,
        Argument(metavar="[SOURCE]...", help=f"Files or folders. Default: {NAME}'s."),
    ] = None,
    targets: Annotated[
        list[str] | None, Option("--to", metavar="CODE,...", help="The target languages.")
    ] = None,
    pattern: Annotated[
        str | None,
        Option("--output", metavar="PATTERN", help="With {lang} and, for folders, {path}."),
    ] = None,
    check: Annotated[
        bool, Option("--check", help="Write nothing. Exit with 1 if anything is due or broken.")
    ] = False,
    accept: Annotated[
        bool, Option("--accept", help="People's translations are right for their changed sources.")
    ] = False,
    adopt: Annotated[
        bool, Option("--adopt", help="People wrote the translations whose origin is unknown.")
    ] = False,
    prune: Annotated[
        bool, Option("--prune", help="Drop the archive, and the translations of deleted files.")
    ] = False,
    verbose: Annotated[bool, Option("--verbose", help="List every file and string.")] = False,
    config: Annotated[
        Path | None, Option(metavar="FILE", help=f"Default: {NAME}, here or in a folder above.")
    ] = None,
    lock: Annotated[Path | None, Option(help="Keep it in git. Default: crossgaze.lock.")] = None,
    report: flags.ReportFile = None,
    exclude: Annotated[
        Patterns, Option(metavar="PATTERN", help="Files or folders to pass over.")
    ] = None,
    exclude_keys: Annotated[
        Patterns,
        Option("--exclude-key", metavar="PATTERN", help="Keys to leave alone, as in legal.*"),
    ] = None,
    leave_empty: Annotated[
        Patterns, Option(metavar="PATTERN", help="Keys whose empty translations are meant.")
    ] = None,
    keep_links: Annotated[
        bool, Option("--keep-links", help="Never give a page's relative links a new way.")
    ] = False,
    source: flags.Source = "auto",
    encoding: Annotated[str | None, Option(metavar="NAME", help="Of the sources.")] = None,
    glossary: Annotated[
        str | None, Option(metavar="FILE", help="A CSV, TSV or TBX file. Its name may hold {lang}.")
    ] = None,
    memory: flags.MemoryFiles = None,
    options: flags.TranslationOptions,
    models: ModelOptions,
) -> None:
    """Translate what is new or changed in files and folders, and keep what people wrote."""
    writes = {"--accept": accept, "--adopt": adopt, "--prune": prune, "--report": report}
    if check and (flag := next((each for each in writes if writes[each]), None)):
        raise CrossgazeError(f"--check writes nothing, so it cannot {flag}")
    # Only the flags that were given override the project file, and `context` knows those.
    project = read_project(config, _given(context))
    lock_file = find_lock(project)
    with ExitStack() as stack:
        if not check:
            stack.enter_context(_alone(lock_file))
        run, page, printer = _prepared(
            project, lock_file, stack, is_check=check, is_verbose=verbose
        )
        run.accepts, run.adopts = accept, adopt
        is_good = _sync_all(run, page, printer, (project.only or project.sources) if prune else [])
    if not is_good:
        raise Exit(1)


def _given(context: Context) -> dict[str, Any]:
    """Return the settings from flags and variables, under their names in the project file."""
    given = {}
    for name, value in context.params.items():
        origin = getattr(context.get_parameter_source(name), "name", "DEFAULT")
        if name not in _ACTIONS and origin != "DEFAULT" and value not in (None, (), []):
            is_several = isinstance(value, list | tuple)
            own = str(value) if isinstance(value, Path) else value
            given[_SETTINGS.get(name, name)] = list(map(str, value)) if is_several else own
    return given


def _prepared(
    project: Project, lock_file: Path, stack: ExitStack, *, is_check: bool, is_verbose: bool
) -> tuple[SyncRun, RunReport | None, Printer]:
    lock, archive, inputs = Lock(lock_file), SyncArchive(lock_file), inputs_of(project)
    own_files = [lock_file, archive.path, journal_path(lock_file)]
    made = (each.name for each in lock.targets if each.name != lock.source_of(each))
    others = {
        *(lock.folder / each for each in made),
        *map(resolved, [*inputs, *own_files, archive.folder]),
    }
    found = find_outputs(project, others)
    if not (found.outputs or lock.targets):
        names = ", ".join(map(str, project.sources))
        raise CrossgazeError(f"{names} holds no file to translate: {', '.join(KINDS)}")
    outputs = chosen(found.outputs, project.only)
    refuse_overwriting(found.outputs, [*inputs, *own_files])
    page = None
    if project.run.report and not is_check:
        page = RunReport(Path(project.run.report), project.sources, outputs, [*inputs, *own_files])
    terms = glossaries(project)
    load = None if is_check else _loader(project, stack)
    printer = Printer(archive.path, is_check=is_check, is_verbose=is_verbose)
    printer.passed_over(found)
    run = SyncRun(
        lock, archive, outputs, Site(found.outputs), terms, load, progress_bar, reviews=bool(page)
    )
    return run, page, printer


def _loader(project: Project, stack: ExitStack) -> Callable[[], Translator]:
    settings = project.run
    codes = dict.fromkeys(code for each in project.file_sets for code in each.to)
    source, *others = {each.source_language for each in project.file_sets}
    source = "auto" if others else source
    given = settings.model_dump(include={each.name for each in fields(ModelOptions)})
    given["model_dir"] = Path(settings.model_dir) if settings.model_dir else None
    models = ModelOptions(**given)
    memory = read_memories(list(map(Path, settings.memory)), source, *codes)

    @cache
    def load() -> Translator:
        return stack.enter_context(open_translator(models, pair=(source, *codes), memory=memory))

    return load


def _sync_all(run: SyncRun, page: RunReport | None, printer: Printer, pruned: list[Path]) -> bool:
    """A faulty file does not hold up the others, though nothing is pruned after one."""
    is_good, is_complete, has_translations = True, False, False
    try:
        for output, outcome, error in results(run):
            if outcome:
                printer.file(output, outcome)
                is_good &= bool(run.load) or outcome.is_current
                has_translations |= bool(outcome.counts["kept"])
            else:
                subject = "" if error.startswith(str(output.path)) else f"{output.path}: "
                say(f"error: {subject}{error}")
                is_good = False
            if page:
                page.add(outcome) if outcome else page.add_failure(output, error)
        _report_orphans(run, pruned if is_good else [])
        printer.end(has_pruned=bool(pruned) and is_good)
        if page:
            print(page.write())
        is_complete = True
    finally:
        run.save(is_complete=is_complete)
    return _is_lock_sound(run, has_translations) and is_good


def _is_lock_sound(run: SyncRun, has_translations: bool) -> bool:
    """Report the lock's faults. A run has repaired them, but a check fails on them."""
    conflicts = [each.path for each in (run.lock, run.archive) if each.has_conflict]
    if run.load:
        for path in conflicts:
            say(f"note: {path} had a merge conflict, which is mended; git add it")
        return True
    faults = [f"{path} has a merge conflict; run sync, which mends it" for path in conflicts]
    if has_translations and not run.lock.path.exists():
        faults.append(f"there is no {run.lock.path}, so what is outdated is unknown; run sync")
    for fault in faults:
        say(f"error: {fault}")
    return not faults


def _report_orphans(run: SyncRun, pruned: list[Path]) -> None:
    """Warn of translations whose source is gone.

    They may hold people's work, so only --prune deletes them.
    """
    if pruned:
        count, files = run.prune(pruned)
        print(
            f"{run.archive.path}: {count} dropped",
            *(f"{each}: deleted" for each in files),
            sep="\n",
        )
    for target, source in run.orphans():
        cause = f"its source {source} is gone; delete it if it is not needed"
        say(f"warning: {target.name}: {cause}")


@contextmanager
def _alone(lock_file: Path) -> Iterator[None]:
    """Keep other runs out, since each of two would save a lock that lacks the other's work."""
    check_writable(lock_file)
    real = lock_file.resolve()
    guard = real.with_name(f".{real.name}.running")
    try:
        with exclusive(guard, timeout=0):
            yield
    except Timeout as error:
        if Path(error.lock_file) != guard:
            raise
        raise CrossgazeError(f"another sync is using {lock_file}; wait for it to end") from None
