"""The user's own certificates in one app's environment, and the names that they serve."""

from __future__ import annotations

from functools import cached_property

from ..._errors import Failure
from ..._https.visit import Visit
from ..._task import Json, Task
from ..._wait import patiently, wait_for
from ..arm import same_id
from .api import AppApi
from .model import App, Certificate, Holder, binding_of, certificate_key


class Shelf:
    def __init__(self, task: Task, api: AppApi) -> None:
        self._task, self.api = task, api
        self._app = api.read_now()
        self.environment = api.environment(self._app)

    @cached_property
    def holders(self) -> list[Holder]:
        """This app first, and then the other apps and routes that we may see."""
        return [self._app, *self.api.neighbours(self._app), *self.api.visible_routes(self.environment)]

    def note(self, app: App) -> None:
        """Remember an app as it was read back after a write."""
        self.holders = [app if same_id(holder.id, app.id) else holder for holder in self.holders]
        self._app = app if same_id(self._app.id, app.id) else self._app

    def read(self, *names: str) -> list[Certificate | None]:
        """One for each name, once Azure has provisioned them. Check mode does not wait."""

        def settled() -> list[Certificate | None] | None:
            listed = {found.name.lower(): found for found in self.api.own_certificates(self.environment)}
            wanted = [listed.get(name.lower()) for name in names]
            is_settled = all(found.issued or found.dead for found in wanted if found)
            return wanted if is_settled or self._task.check_mode else None

        return wait_for(settled, f"the certificate {names[0]} to be provisioned", self._task.timeout())

    def put(self, name: str, properties: Json, tags: Json | None = None, is_resent: bool = False) -> Certificate | None:
        """Store it, and read it back. With `is_resent`, passing faults are ridden out here and not by the caller."""
        body = {"location": self.environment.wire["location"], "properties": properties}
        body |= {"tags": tags} if tags else {}
        if is_resent:
            patiently(self._task, lambda: self.api.put_certificate(self.environment, name, body))
        else:
            self.api.put_certificate(self.environment, name, body)
        return self.read(name)[0]

    def served_by(self, certificate: Certificate) -> list[str]:
        return [name for holder in self.holders for name in names_with(certificate, holder)]

    def visits(self, certificate: Certificate, only_this_app: bool = False) -> dict[str, list[Visit]]:
        """For each name at which a stranger should be shown this certificate."""
        holders = [self._app] if only_this_app else self.holders
        thumbprint = certificate.text("thumbprint").upper()
        return {
            name: [Visit(self.environment.static_ip, name, thumbprints=(thumbprint,) if thumbprint else ())]
            for holder in holders
            for name in names_with(certificate, holder)
            if holder.is_open and binding_of(holder.domains[name]) == "SniEnabled"
        }


def names_with(certificate: Certificate, holder: Holder) -> list[str]:
    return [name for name, entry in holder.domains.items() if certificate_key(entry) == certificate.id.lower()]


def require_provisioned(name: str, stored: Certificate | None) -> None:
    if stored and stored.dead:
        cause = stored.text("deploymentErrors") or stored.state
        raise Failure("certificate_failed", f"Azure could not provision the certificate {name}: {cause}")
