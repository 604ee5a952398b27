"""Ctrl-C, and the SIGTERM with which a pipeline cancels a job. Either must free the GPU."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from app.errors import PhrasegateError


class Stopped(PhrasegateError):
    code = "stopped"


@contextmanager
def stoppable() -> Iterator[None]:
    try:
        with _handled_by(_interrupt):
            yield
    except KeyboardInterrupt:
        raise Stopped("The command was stopped.") from None


@contextmanager
def deferring_signals() -> Iterator[None]:
    """For a step whose reply is needed to undo it. A second signal does not wait."""
    signals = 0

    def note(*_: object) -> None:
        nonlocal signals
        if (signals := signals + 1) > 1:
            _interrupt()

    with _handled_by(note):
        yield
    if signals:
        _interrupt()


def _interrupt(*_: object) -> None:
    raise KeyboardInterrupt


@contextmanager
def _handled_by(handler: Callable[..., None]) -> Iterator[None]:
    # A shell makes its background jobs ignore Ctrl-C.
    numbers = (n for n in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(n) != signal.SIG_IGN)
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)
