"""Calling a function in another process, so that a file which crashes FFmpeg ends only that."""

import atexit
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

ATTEMPTS = 2  # a process may also be killed for no fault of the file's
SIGNS_OF_DEATH = (EOFError, BrokenPipeError, pickle.UnpicklingError)

# Kept from call to call, since starting one takes 0.2 s. There is one for each calling thread.
_idle: list[subprocess.Popen[bytes]] = []
os.register_at_fork(after_in_child=_idle.clear)


class Crashed(Exception):
    """The process died each time. The message says of what."""


def isolated[Result](function: Callable[[Path], Result], path: Path) -> Result:
    """`function(path)`, which must be importable. What it raises is raised here."""
    for attempt in range(ATTEMPTS):
        try:
            process = _start() if attempt else _idle.pop()
        except IndexError:
            process = _start()
        assert process.stdin and process.stdout
        try:
            process.stdin.write(pickle.dumps((function, path.absolute())))
            process.stdin.flush()
            result = pickle.load(process.stdout)
        except SIGNS_OF_DEATH:
            status = _end(process, kill=False)
            continue
        except BaseException:
            _end(process)
            raise
        _idle.append(process)
        if isinstance(result, Exception):
            raise result
        return result
    raise Crashed(signal.strsignal(-status) if status < 0 else f"exit status {status}")


def _start() -> subprocess.Popen[bytes]:
    # Not multiprocessing, which would run the user's script again in the new process.
    changes = {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
    pipe = subprocess.PIPE
    command = [sys.executable, "-P", "-m", __name__]
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, env=os.environ | changes)


def _end(process: subprocess.Popen[bytes], kill: bool = True) -> int:
    with suppress(BrokenPipeError), process:
        if kill:
            process.kill()
    return process.wait()


@atexit.register
def _end_idle() -> None:
    while _idle:
        _end(_idle.pop())


def _answer_calls() -> None:
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core file would hold the recording
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    while True:
        try:
            function, path = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            result = function(path)
        except Exception as error:
            result = error
        with open(sys.stdout.fileno(), "wb", closefd=False) as answers:
            pickle.dump(result, answers, protocol=5)
        del result


if __name__ == "__main__":
    _answer_calls()
