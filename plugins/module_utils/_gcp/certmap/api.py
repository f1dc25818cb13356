"""Certificate Manager's REST calls. Lists stand in for every other read, as a project has 300 requests a minute."""

from __future__ import annotations

from ..._errors import CloudError, Failure
from ..._task import Json, Task
from ..._wait import patiently
from ..api import Session, error_text, refusal
from ..auth import Account
from .model import (
    AUTHORIZATIONS,
    CERTIFICATES,
    ENTRIES,
    LABELS,
    MAPS,
    PRIMARY,
    Authorization,
    Certificate,
    Contents,
    Entry,
    Mark,
    Verb,
    Write,
    base_of,
    last_part,
)

_HOST = "certificatemanager.googleapis.com"
_ID_PARAMETERS = {
    AUTHORIZATIONS: "dnsAuthorizationId",
    CERTIFICATES: "certificateId",
    MAPS: "certificateMapId",
    ENTRIES: "certificateMapEntryId",
}
# An operation's error has only a gRPC code.
_STATUSES = {
    3: (400, "INVALID_ARGUMENT"),
    5: (404, "NOT_FOUND"),
    6: (409, "ALREADY_EXISTS"),
    7: (403, "PERMISSION_DENIED"),
    8: (429, "RESOURCE_EXHAUSTED"),
    9: (400, "FAILED_PRECONDITION"),
    10: (409, "ABORTED"),
}


class CertificateManager:
    def __init__(self, task: Task, account: Account) -> None:
        self._project, self._location = account.project, f"projects/{account.project}/locations/global"
        self._task = task
        self._session = Session(task, account.credentials, f"https://{_HOST}/v1/{self._location}/")

    def link(self, map_name: str) -> str:
        """As a proxy names a map."""
        return f"//{_HOST}/{self._location}/{MAPS}/{map_name}"

    def read(self, map_name: str, known_to_exist: bool = False) -> Contents:
        """Users before what they use, so that whatever they name is there. A missing map's list may be empty or 404."""
        maps = {} if known_to_exist else {last_part(wire["name"]): wire for wire in self._list(MAPS)}
        entries = self.entries(map_name) if known_to_exist or map_name in maps else None
        targets = maps.get(map_name, {}).get("gclbTargets") or ()
        ssl_proxies = tuple(last_part(each["targetSslProxy"]) for each in targets if each.get("targetSslProxy"))
        certificates = self.certificates()
        return Contents(map_name, entries is not None, self.authorizations(), certificates, entries or {}, ssl_proxies)

    def authorizations(self) -> dict[str, Authorization]:
        return {each.id: each for each in map(Authorization.from_wire, self._list(AUTHORIZATIONS))}

    def certificates(self) -> dict[str, Certificate]:
        return {each.id: each for each in map(Certificate.from_wire, self._list(CERTIFICATES))}

    def entries(self, map_name: str) -> dict[str, Entry] | None:
        try:
            return {each.id: each for each in map(Entry.from_wire, self._list(f"{MAPS}/{map_name}/{ENTRIES}"))}
        except CloudError as error:
            if error.status == 404:
                return None
            raise

    def send(self, map_name: str, write: Write) -> str:
        """Sent once. Returns the operation's id."""
        path = f"{MAPS}/{map_name}/{ENTRIES}" if write.collection == ENTRIES else write.collection
        action, body = write.action, self._body(write)
        if write.verb is Verb.CREATE:
            body |= {"description": str(Mark(map_name, write.name or "-")), "labels": LABELS}
            query = {_ID_PARAMETERS[write.collection]: write.id}
            operation = self._session.request(action, "POST", path, params=query, json=body)
        elif write.verb is Verb.UPDATE:
            query, body = {"updateMask": "certificates"}, {"certificates": body["certificates"]}
            operation = self._session.request(action, "PATCH", f"{path}/{write.id}", params=query, json=body)
        else:
            operation = self._session.request(action, "DELETE", f"{path}/{write.id}")
        return last_part(operation.get("name", ""))

    def set_labels(self, map_name: str, entry: Entry, labels: Json) -> None:
        """Sending it twice does no harm, so it is repeated through passing faults."""
        path, query = f"{MAPS}/{map_name}/{ENTRIES}/{entry.id}", {"updateMask": "labels"}
        action, body = f"label the entry {entry.id}", {"labels": labels}
        patiently(self._task, lambda: self._session.request(action, "PATCH", path, params=query, json=body))

    def has_ended(self, operation: str, write: Write) -> bool:
        """Raises what a failed operation reports. One that we may not see counts as ended: the lists will tell."""
        try:
            found = self._session.get(f"follow the operation on the {write}", f"operations/{operation}")
        except CloudError:
            return True
        if error := found.get("error"):
            status, reason = _STATUSES.get(error.get("code"), (500, "INTERNAL"))
            raise refusal(write.action, status, reason, error_text(error))
        return bool(found.get("done"))

    def _body(self, write: Write) -> Json:
        if write.collection == AUTHORIZATIONS:
            return {
                "domain": base_of(write.name),
                "type": "PER_PROJECT_RECORD" if write.per_project else "FIXED_RECORD",
            }
        if write.collection == CERTIFICATES:
            uses = [f"{self._location}/{AUTHORIZATIONS}/{each}" for each in write.uses]
            return {"managed": {"domains": list(write.domains or [write.name]), "dnsAuthorizations": uses}}
        if write.collection == ENTRIES:
            match = {"matcher": PRIMARY} if write.name == PRIMARY else {"hostname": write.name}
            return {**match, "certificates": [f"{self._location}/{CERTIFICATES}/{each}" for each in write.uses]}
        return {}

    def _list(self, path: str) -> list[Json]:
        key = last_part(path)
        try:
            return self._session.items(f"list the {key} of project {self._project}", path, key, pageSize=1000)
        except CloudError as error:
            if error.lacks_right and "or it is disabled" in str(error):
                raise Failure(
                    "api_disabled",
                    f"The Certificate Manager API is not enabled in project {self._project}. Run `gcloud services "
                    f"enable {_HOST} --project {self._project}`, allow a few minutes, and run again. {error}",
                ) from None
            raise
