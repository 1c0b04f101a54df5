"""Running the same tasks in this process, or on a Dask cluster."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from gardenpath.core.errors import InputError
from gardenpath.core.version import code_digest

_TASKS_A_THREAD = 3
_SECONDS_TO_CONNECT = 15
# A worker's threads share its models, which are not thread-safe.
_ONE_AT_A_TIME = threading.Lock()


def mapped[Value](
    function: Callable[..., Value], tasks: Iterable[tuple], scheduler: str | None
) -> Iterator[Value]:
    """Yield each task's result, in order. Only a few tasks are drawn ahead of the results."""
    if scheduler is None:
        yield from (function(*task) for task in tasks)
        return
    with _client(scheduler) as client:
        waiting: deque[Any] = deque()
        for task in tasks:
            waiting.append(client.submit(_run, code_digest(), function, _Sealed(task), pure=False))
            while len(waiting) >= _TASKS_A_THREAD * max(1, sum(client.nthreads().values())):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


class _Sealed:
    """Keeps Dask from searching a task's arguments for other tasks."""

    def __init__(self, arguments: tuple) -> None:
        self.arguments = arguments


def _run[Value](expected: str, function: Callable[..., Value], task: _Sealed) -> Value:
    if code_digest() != expected:
        raise InputError("A worker has another version of gardenpath. Install the same everywhere.")
    with _ONE_AT_A_TIME:
        return function(*task.arguments)


def _client(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('--scheduler needs Dask: pip install "dask[distributed]"') from error
    try:
        return Client(scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from error
