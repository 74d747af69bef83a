"""What is costly is made by the first of the run's processes that needs it."""

from filelock import FileLock


def made_once(path, make):
    """Gives `path`, once `make(path)` has succeeded in this process or in another."""
    path.parent.mkdir(parents=True, exist_ok=True)
    done = path.with_name(f".{path.name}.done")
    with FileLock(path.with_name(f".{path.name}.making")):
        if not done.exists():
            make(path)
            done.touch()
    return path
