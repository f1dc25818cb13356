"""The HTTP requests of a task: each on a line for -vvv, and the last one for the report of a surprise.

Only the method, host, path and status are kept. A query, a header or a body may hold a secret.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any
from urllib.parse import urlsplit

RESULT_KEY = "cloud_requests"

_BLAMED = "lastmile_last_request"


class _Trace:
    def __init__(self) -> None:
        self.start(verbose=False)

    def start(self, verbose: bool) -> None:
        """Begin a task. Only a verbose one keeps every request."""
        self._verbose = verbose
        self._last = ""
        self._last_by_thread: dict[int, str] = {}
        self.lines: list[str] = []

    def note(self, method: str, url: str, status: int | None, began: float) -> None:
        parts = urlsplit(url)
        request, answer = f"{method} {parts.hostname}{parts.path}", status or "no answer"
        self._last = self._last_by_thread[threading.get_ident()] = f"{request} -> {answer}"
        if self._verbose:
            clock = time.strftime("%H:%M:%S", time.localtime(began))
            # The path comes last, since Ansible's YAML output would fold the line at a space after it.
            self.lines.append(f"{clock} {answer} {time.time() - began:.1f}s {request}")

    @contextmanager
    def own_thread(self) -> Iterator[None]:
        """An error that leaves the block remembers this thread's last request, as other threads go on sending."""
        self._last_by_thread.pop(threading.get_ident(), None)
        try:
            yield
        except Exception as error:
            if request := self._last_by_thread.get(threading.get_ident()):
                vars(error).setdefault(_BLAMED, request)
            raise

    def last_before(self, error: Exception) -> str:
        """The request that preceded `error`, or "" if there was none."""
        return str(getattr(error, _BLAMED, self._last))


trace = _Trace()


@cache
def watch_requests() -> None:
    """Note every request from here on. All the SDKs send through requests, and some make sessions that we never see."""
    from requests import Session  # late, as the controller and the DNS modules do without it

    Session.send = _noting(Session.send)  # type: ignore[method-assign]


def _noting(send: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(send)
    def send_and_note(session: Any, request: Any, **options: Any) -> Any:
        began, status = time.time(), None
        try:
            response = send(session, request, **options)
            status = response.status_code
            return response
        finally:
            trace.note(request.method, request.url, status, began)

    return send_and_note
