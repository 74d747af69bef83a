"""Programs that some tests need from the machine."""

import os
import shutil
import subprocess

import pytest


def find_program(*names):
    """The first that is on PATH. Without any, the test is skipped, or under CI it fails."""
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    return stop(f"{names[0]} is not on PATH; on Debian, run apt-get install {names[0]}")


def without_a_network():
    """The start of a command that can reach no network, for other people's engines."""
    prefix = [find_program("unshare"), "--map-root-user", "--net"]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("this user may not make a network namespace")
    return prefix


def run_curl(command, folder, **variables):
    """Runs a command line as a shell would, and gives its output. An HTTP error fails the test."""
    find_program("curl")
    strict = "curl() { command curl -q -sS --fail-with-body --noproxy '*' \"$@\"; }"
    done = subprocess.run(
        [find_program("bash"), "-e", "-o", "pipefail", "-c", f"{strict}\n{command}"],
        cwd=folder,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr + done.stdout
    return done.stdout


def with_a_small_disk(folder, megabytes):
    """The start of a command to which `folder` is an empty disk of that size."""
    mounting = f'mount -t tmpfs -o size={megabytes}m none "$0" && exec "$@"'
    prefix = [find_program("unshare"), "--map-root-user", "--mount", "sh", "-c", mounting, folder]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("this user may not mount a file system in a namespace")
    return prefix
