"""Handles Ctrl-C and SIGTERM, so that a stopped command cancels its runs and frees the GPU."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from app.errors import PhrasegateError


class Stopped(PhrasegateError):
    """The command was interrupted by a signal."""

    code = "stopped"


@contextmanager
def stoppable() -> Iterator[None]:
    """Treats SIGTERM as Ctrl-C, and raises `Stopped` for either."""
    try:
        with _handled_by(signal.default_int_handler):
            yield
    except KeyboardInterrupt:
        raise Stopped("The command was stopped.") from None


@contextmanager
def deferring_signals() -> Iterator[None]:
    """Delays one signal until the block ends, so that a submitted run's id is not lost."""
    signals = 0

    def note(*_: object) -> None:
        nonlocal signals
        if (signals := signals + 1) > 1:
            raise KeyboardInterrupt

    with _handled_by(note):
        yield
    if signals:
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
