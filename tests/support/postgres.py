"""A PostgreSQL cluster of the tests' own, on loopback, which they can stop and start."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.support.programs import find_program

_USER = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root


class Cluster:
    def __init__(self, folder):
        self._data = folder / "data"
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self._run(
            "initdb",
            "--no-sync",
            "--auth=trust",
            "--username=test",
            "--encoding=UTF8",
            "--locale=C",
        )

    def start(self):
        options = f"-F -p {self._port} -h 127.0.0.1 -k ''"
        self._run("pg_ctl", "start", "--wait", "--log", self._data / "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=fast")

    def new_database(self):
        server, name = f"postgresql://test:hunter2@127.0.0.1:{self._port}", f"a{uuid.uuid4().hex}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, name, *arguments):
        program = find_program(name, *map(str, Path("/usr/lib/postgresql").glob(f"*/bin/{name}")))
        command = [program, "-D", self._data, *arguments]
        subprocess.run(command, user=_USER, cwd="/", check=True, stdout=subprocess.DEVNULL)


@contextmanager
def running_cluster():
    with tempfile.TemporaryDirectory() as folder:
        if _USER:
            shutil.chown(folder, _USER)
        cluster = Cluster(Path(folder))
        cluster.start()
        try:
            yield cluster
        finally:
            cluster.stop()
