"""An engine in another process. Everything that passes between the two is pickled."""

import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from functools import partial
from multiprocessing.connection import Client, Listener

from crossgaze.concurrency.cancellation import current_work


class RemoteEngine:
    """Each call has a connection of its own, over which the engine asks for one task at a time."""

    def __init__(self, address):
        self._address = address

    def __getattr__(self, method):
        return partial(self._stream if method in ("search", "score") else self._call, method)

    def _call(self, method, *arguments):
        [result] = self._exchange(method, arguments, {}, iter(()))
        return result

    def _stream(self, method, *arguments, **options):
        *others, tasks = arguments
        return self._exchange(method, others, options, iter(tasks))

    def _exchange(self, method, arguments, options, tasks):
        with Client(self._address) as connection:
            connection.send((method, arguments, options))
            while True:
                while not connection.poll(0.05):
                    current_work().check()
                kind, value = connection.recv()
                if kind == "next task":
                    connection.send(next(tasks, None))
                elif kind == "result":
                    yield value
                elif kind == "error":
                    raise value
                else:
                    return


@contextmanager
def remote_engine(folder):
    address = str(folder / "engine")
    command = [sys.executable, "-m", __name__, address]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            yield RemoteEngine(address)
        finally:
            process.kill()


def _answer(engine, connection):
    def next_task():
        connection.send(("next task", None))
        return connection.recv()

    with connection, suppress(EOFError, ConnectionError):  # the caller has dropped the rest
        method, arguments, options = connection.recv()
        call = partial(getattr(engine, method), *arguments, **options)
        try:
            if method in ("search", "score"):
                with closing(call(iter(next_task, None))) as results:
                    for each in results:
                        connection.send(("result", each))
            else:
                connection.send(("result", call()))
        except Exception as error:
            connection.send(("error", error))
        connection.send(("end", None))


if __name__ == "__main__":
    from crossgaze.engine.local import LocalEngine
    from crossgaze.engine.runtime.device import choose_device

    local = LocalEngine([choose_device("cpu")], threads=1)
    with Listener(sys.argv[1]) as listener:
        print("ready", flush=True)
        while True:
            threading.Thread(target=_answer, args=(local, listener.accept()), daemon=True).start()
