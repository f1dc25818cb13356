"""How a run learns that its certificates have been issued, soon and with few requests."""

from __future__ import annotations

import time
from collections.abc import Collection

from .api import AppApi
from .model import Certificate
from .reader import Reader

_PAGE = 100  # certificates in one reply
_SHORT_PAUSE = 2.5
_LONGEST_WITHOUT_LIST = 30


class Poller:
    """A list costs a request for each page. So while a long one shows no news, only the last certificate is read."""

    def __init__(self, api: AppApi, reader: Reader) -> None:
        self._api, self._reader = api, reader
        self._listed_at = time.monotonic()
        self._had_news = False

    def longest_pause(self) -> float:
        managed = self._reader.observed.managed
        return _SHORT_PAUSE if self._is_long() and self._pending(managed) else self._pause_between_lists()

    def look(self, names: Collection[str]) -> None:
        """Read the certificates again, if that may tell something new about `names`."""
        pending = self._pending(names)
        if self._is_list_due(pending, len(names)):
            self._reader.read_certificates()
            self._listed_at, self._had_news = time.monotonic(), len(self._pending(names)) != len(pending)

    def _is_list_due(self, pending: list[Certificate], awaited: int) -> bool:
        since = time.monotonic() - self._listed_at
        if not self._is_long() or not pending or since >= _LONGEST_WITHOUT_LIST:
            return True
        if self._had_news or len(pending) < awaited:
            return since >= self._pause_between_lists()
        return not _is_pending(self._api.managed_certificate(pending[-1]))

    def _pending(self, names: Collection[str]) -> list[Certificate]:
        managed = self._reader.observed.managed
        return [found for name in names for found in managed.get(name, ()) if _is_pending(found)]

    def _is_long(self) -> bool:
        return len(self._reader.observed.managed) > _PAGE

    def _pause_between_lists(self) -> float:
        return min(2.0 + len(self._reader.observed.managed) / 70, 10.0)


def _is_pending(certificate: Certificate | None) -> bool:
    return certificate is not None and not certificate.issued and not certificate.dead
