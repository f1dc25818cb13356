"""A certificate map that names are taken from.

A stored format: the label `lm1-release` on a name's entry has the seconds since 1970 at which the entry may go.
"""

from __future__ import annotations

import math
import time
from collections.abc import Collection, Mapping, Sequence

from ..._dns.records import Record
from ..._errors import CloudError
from ..._https.jobs import run_module_with_records
from ..._https.places import Place, Platform
from ..._https.source import Source
from ..._problems import Problem
from ..._task import Task
from ..._wait import in_parallel, wait_for
from ..auth import sign_in
from ..compute.api import Compute
from .api import CertificateManager
from .front_end import CertificateMap
from .model import Certificate, Contents, Entry, base_of
from .options import Wanted
from .reader import Reader, Switches

_LABEL = "lm1-release"
_LONG_AGO = 1.0
# A removal that touches no DNS, and leaves it to a later run to delete what must first drain.
_REMOVAL = {"state": "absent", "dns": "external", "dns_check": False, "wait": False}
_NEW_HOSTS_OPTIONS = ("target_https_proxies", "remove_map", "take_from", "behind_proxy", "dns_outcome")


class OldCertificateMap(Source):
    shares_addresses = False

    def __init__(self, task: Task, place: Place) -> None:
        self._task, account = task, sign_in(task)
        self._api = CertificateManager(task, account)
        compute = Compute(task, account=account)
        self._reader = Reader(task, self._api, compute, Wanted(place.name, ()), Switches(were_read=True))
        self._contents: Contents = self._reader.observed().contents
        self._addresses = self._reader.observed().own_addresses
        self.place = Place(Platform.CERTIFICATE_MANAGER, account.project, "", place.name)
        if not self._contents.exists:
            raise CloudError(f"There is no {self.place}.", 404, "NOT_FOUND")

    def addresses(self, name: str) -> Collection[str]:
        return self._addresses

    def holds(self, name: str) -> bool:
        unused = [found for found in self._made_for(name) if not self._contents.users(found)]
        return name in self._contents.by_name or bool(unused) or self._has_a_spare_authorization(name)

    def serves(self, name: str) -> bool:
        contents = self._contents
        return bool(self._addresses) and contents.good_for(name, contents.entry_for(name), time.time()) is not None

    def release_time(self, name: str) -> float:
        """What a name has left behind serves nobody, so it need not wait."""
        entry = self._contents.by_name.get(name)
        return _time_on(entry) if entry else _LONG_AGO

    def mark(self, times: Mapping[str, float]) -> None:
        wanted = {name: math.ceil(until) for name, until in times.items() if name in self._contents.by_name}

        def label(name: str) -> None:
            entry = self._contents.by_name[name]
            others = {key: value for key, value in entry.labels.items() if key != _LABEL}
            self._api.set_labels(self.place.name, entry, others | ({_LABEL: str(wanted[name])} if wanted[name] else {}))
            self._task.changed = True

        def read_back() -> bool | None:
            self._contents = self._reader.read_map()
            entries = {name: entry for name in wanted if (entry := self._contents.by_name.get(name))}
            return all(_time_on(entry) == wanted[name] for name, entry in entries.items()) or None

        if wanted:
            in_parallel(label, list(wanted))
            wait_for(read_back, f"the labels in the {self.place}", self._task.timeout())

    def spent_records(self, name: str) -> Sequence[Record]:
        """That of its DNS authorization, unless another certificate renews by it."""
        contents = self._contents
        own = {found.id for found in self._made_for(name)}
        others = (found for found in contents.certificates.values() if found.id not in own)
        needed = {authorization for found in others for authorization in found.authorizations}
        ours = filter(contents.is_ours, contents.authorizations_for.get(base_of(name), ()))
        return [found.record for found in ours if found.record and found.id not in needed]

    def release(self, names: Sequence[str]) -> Mapping[str, Problem]:
        given = {"name": self.place.name, "domains": list(names), **_REMOVAL, **dict.fromkeys(_NEW_HOSTS_OPTIONS)}
        task = self._task.elsewhere(**given)
        report = run_module_with_records(task, CertificateMap(task, awaits_addresses=False))
        self._contents = self._reader.read_map()
        return {name: problem for name, problem in report.problems.items() if name in names}

    def _made_for(self, name: str) -> list[Certificate]:
        ours = filter(self._contents.is_ours, self._contents.certificates_for.get(name, ()))
        return [found for found in ours if found.mark and found.mark.name == name]

    def _has_a_spare_authorization(self, name: str) -> bool:
        contents = self._contents
        ours = filter(contents.is_ours, contents.authorizations_for.get(base_of(name), ()))
        is_needed = any(twin in contents.by_name for twin in (base_of(name), f"*.{base_of(name)}"))
        return not is_needed and any(found.id not in contents.used_authorizations for found in ours)


def _time_on(entry: Entry) -> float:
    text = entry.labels.get(_LABEL, "")
    return int(text) if text.isdecimal() else 0
