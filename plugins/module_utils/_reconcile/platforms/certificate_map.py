"""A Certificate Manager map in a customer list. It is served by the proxies that have it already."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Sequence

from ..._credentials import BOTH_CLOUDS_SPEC
from ..._errors import Failure
from ..._gcp.auth import sign_in
from ..._gcp.certmap.api import CertificateManager
from ..._gcp.certmap.jobs import ROLE_SPEC, https_role
from ..._gcp.certmap.model import PRIMARY, Contents, last_part
from ..._gcp.compute.api import Compute
from ..._https.places import Place, Platform
from ..._problems import name_list
from ..._task import Json, Task
from ..front import Batch, Batches, Found, Front, Held, Job
from ..model import Listed


class ListedMap(Front):
    role = Job(ROLE_SPEC | BOTH_CLOUDS_SPEC, https_role)

    def __init__(self, project: str, contents: Contents) -> None:
        self._contents = contents
        self.place = Place(Platform.CERTIFICATE_MANAGER, project, "", contents.map)
        self.names = dict.fromkeys(contents.names)

    @classmethod
    def reader(cls, task: Task, places: Sequence[Place]) -> Callable[[Place], Front]:
        account = sign_in(task)
        api = CertificateManager(task, account)

        def read(place: Place) -> Front:
            contents = api.read(place.name)
            if not contents.exists:
                found = f"The project {account.project} has no certificate map {place.name}."
                raise Failure("not_found", f"{found} Make it, and attach it to its proxies, with gcp_certmap_https.")
            return cls(account.project, contents)

        return read

    @classmethod
    def find(cls, task: Task, where: str) -> Found:
        """Only a map that a proxy has serves anything."""
        account = sign_in(task, where)
        resources = Compute(task, account=account).resources()
        found, api = Found(), CertificateManager(task, account)
        maps = {last_part(proxy.certificate_map) for proxy in resources.proxies.values()} - {""}
        found.fronts += [cls(account.project, api.read(name)) for name in sorted(maps)]
        for proxy in resources.proxies.values():
            for certificate in () if proxy.certificate_map else resources.carried_by(proxy.key):
                found.notes.append(
                    f"The proxy {account.project}/{proxy.name} serves {name_list(certificate.domains) or 'its names'} "
                    f"with the classic certificate {certificate.name}, which a list can't hold. Keep it with "
                    "gcp_https, or move the proxy to a map with gcp_certmap_https and export again."
                )
        return found

    def leftovers(self) -> Collection[str]:
        """Such as a customer who left before making their records: the entry is made last."""
        contents = self._contents
        made = (certificate.mark for certificate in contents.certificates.values() if not contents.users(certificate))
        marked = (mark.name for mark in made if mark and mark.map == contents.map)
        return [name for name in dict.fromkeys(marked) if name != PRIMARY and name not in self.names]

    def held(self, name: str, settings: Json) -> Held:
        carried = self._contents.carried_by(self._contents.by_name.get(name))
        uploaded = [certificate.id for certificate in carried if certificate.state == "SELF_MANAGED"]
        renews_anywhere = bool(uploaded) or any(certificate.authorizations for certificate in carried)
        return Held(may_be_proxied=renews_anywhere, lost=f"its own certificate {uploaded[0]}" if uploaded else "")

    def stored_for(self, name: str) -> str:
        stored = self._contents.certificates_for.get(name, ())
        return next((certificate.id for certificate in stored if certificate.valid(time.time())), "")

    def batches(self, listed: Listed, settings: Json, going: Collection[str] = ()) -> Batches:
        return Batches([Batch(listed.names, self.removal(listed.names))] if listed.names else [])

    def removal(self, names: Sequence[str]) -> Json:
        return {"name": self.place.name, "domains": list(names)}
