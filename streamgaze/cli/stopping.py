"""Every way of being asked to stop becomes a Ctrl-C that arrives."""

import signal
import sys
import threading

_AGAIN_AFTER_S = 0.02
_interrupted = threading.Event()


def stop_on_request() -> None:
    # Also for a job that a shell started with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for request in {signal.SIGTERM, getattr(signal, "SIGBREAK", signal.SIGTERM)}:  # Windows' Ctrl-Break
        signal.signal(request, lambda *_: signal.raise_signal(signal.SIGINT))
    sys.unraisablehook = _repeat_lost_interrupt


def _repeat_lost_interrupt(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops an exception in a finaliser or a callback from C, and numba's loader runs many."""
    if lost.exc_type is KeyboardInterrupt:
        _interrupted.set()
        again = threading.Timer(_AGAIN_AFTER_S, signal.raise_signal, [signal.SIGINT])
        again.daemon = True
        again.start()
    elif not _interrupted.is_set():  # what was cut short may then fail to tidy up
        sys.__unraisablehook__(lost)
