"""The other end of `pool`: one JSON request a line in, one JSON answer a line out."""

import contextlib
import json
import signal
import sys
import traceback

from projects.rendering.document import to_html


class _OutOfTime(BaseException):
    """Not an Exception, which a library might catch."""


def _stop(*_: object) -> None:
    raise _OutOfTime


def _answer(text: str, topics: dict[str, str], seconds: float) -> str | None:
    try:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            return to_html(text, topics)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    except (_OutOfTime, RecursionError):
        return None
    except Exception as error:
        # Without the message, which could quote a secret.
        print(f"Markdown failed with {type(error).__name__}:", file=sys.stderr)
        traceback.print_tb(error.__traceback__)
        return None


def main() -> None:
    to_html("Load the *extensions* before any clock runs.", {})
    signal.signal(signal.SIGPROF, _stop)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # End quietly if the server died while waiting.
    for request in sys.stdin.buffer:
        with contextlib.suppress(json.JSONDecodeError):  # The same, while it was asking.
            print(json.dumps(_answer(*json.loads(request))), flush=True)
