"""Worker processes: fresh interpreters on pipes.

A fork can hang in a library's threads, and `multiprocessing` would run the user's script again. A closed pipe
ends a worker even when its parent is killed outright.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import chain, islice
from typing import Any

from bt_hf.errors import RunError

_PIPE_BYTES = 1 << 20
_ITEMS_AHEAD = 3  # for each worker
_MOST_WORKERS = 8  # one process reads and writes for all of them


class Workers:
    """Up to `count` processes, each with its own copy of `function`. They start when they are first needed."""

    def __init__(self, function: Callable[..., Any], count: int, environment: Mapping[str, str] | None = None) -> None:
        self._function = pickle.dumps(function)
        self._environment = {
            **os.environ,
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
            "OPENBLAS_NUM_THREADS": "1",  # NumPy's idle threads would spin
            **(environment or {}),
        }
        self._threads = ThreadPoolExecutor(count)
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        self._lock = threading.Lock()
        self._closed = False

    def submit(self, *arguments: Any) -> Future[Any]:
        """Call the function in a free worker. What it raises there is raised by the future."""
        return self._threads.submit(self._call, arguments)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            processes = list(self._processes.values())
        for process in processes:
            process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in processes:
            _end(process)

    def _call(self, arguments: tuple[Any, ...]) -> Any:
        process, is_new = self._process_of_this_thread()
        assert process.stdin and process.stdout
        try:
            if is_new:
                process.stdin.write(self._function)
            pickle.dump(arguments, process.stdin, pickle.HIGHEST_PROTOCOL)
            process.stdin.flush()
            result, error = pickle.load(process.stdout)
        except EOFError, BrokenPipeError, pickle.UnpicklingError:
            raise RunError(
                f"A worker died with exit status {process.wait()}. If memory ran out, "
                "start fewer workers by setting the environment variable BT_HF_CORES."
            ) from None
        if error:
            # A library may not recover: once a GPU's memory has run out, CTranslate2 fails on every later call.
            with self._lock:
                _end(self._processes.pop(threading.get_ident()))
            raise error
        return result

    def _process_of_this_thread(self) -> tuple[subprocess.Popen[bytes], bool]:
        with self._lock:
            if self._closed:
                raise RunError("The workers are closed.")
            is_new = threading.get_ident() not in self._processes
            if is_new:
                self._processes[threading.get_ident()] = subprocess.Popen(
                    [sys.executable, "-P", "-c", "from bt_hf.workers import serve; serve()"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=self._environment,
                    pipesize=_PIPE_BYTES,
                    start_new_session=True,  # Ctrl-C is for the parent, which then ends its workers
                )
            return self._processes[threading.get_ident()], is_new


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), process:  # closes its pipes and reaps it
        process.kill()


def in_parallel[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], cores: int, first_here: int = 0
) -> Generator[Result]:
    """`map`, in order and in bounded memory. The first items are done here, so a small job starts no worker."""
    rest = iter(items)
    yield from map(function, islice(rest, first_here if cores > 1 else None))
    next_one = list(islice(rest, 1))
    if not next_one:
        return
    count = min(cores, _MOST_WORKERS)
    pending: deque[Future[Result]] = deque()
    with closing(Workers(function, count)) as workers:
        for item in chain(next_one, rest):
            pending.append(workers.submit(item))
            if len(pending) >= _ITEMS_AHEAD * count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], count: int
) -> Generator[Result]:
    """`map`, in order, for a function that mostly waits for workers. On an error it does not wait for the others."""
    threads = ThreadPoolExecutor(count)
    try:
        yield from threads.map(function, items)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def serve() -> None:
    """A worker's life: it reads its function from stdin, then the arguments of each call."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not land among the replies
    try:
        function = pickle.load(sys.stdin.buffer)
        while True:
            arguments = pickle.load(sys.stdin.buffer)
            try:
                reply: tuple[Any, Exception | None] = function(*arguments), None
            except Exception as error:
                reply = None, error
            pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
            replies.flush()
    except EOFError, BrokenPipeError, pickle.UnpicklingError:
        os._exit(0)  # the parent has finished, or was killed
