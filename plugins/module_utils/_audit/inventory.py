"""What the audit learns from one cloud, in the form in which it is handed to the report."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from fnmatch import fnmatchcase

from .._dns.records import ADDRESS_TYPES
from .._dns.zone_plan import RecordSet
from .._errors import BadInput, Failure
from .._names import split_list
from .._problems import Problem
from .._task import Json

CRITICAL, WARNING, UNKNOWN, INFO = SEVERITIES = ("critical", "warning", "unknown", "info")  # the worst first

ALL = "*"  # every resource group
DNS_WORKERS = 64  # a dead zone takes seconds to give no answer

_MOST_SCOPES = 500
# For the reason codes of the jobs. Any other is a warning: the site is up, but will not stay so.
_SEVERITY_OF = {
    **dict.fromkeys(("address_missing", "app_failed", "no_certificate", "no_port_443", "not_bound"), CRITICAL),
    **dict.fromkeys(("certificate_expired", "certificate_failed", "certificate_mismatch"), CRITICAL),
    **dict.fromkeys(("certificate_unusable", "renewal_failed"), CRITICAL),
    "dns_lookup_failed": UNKNOWN,
    "certificate_pending": INFO,
}
_CURES = {
    "forbidden": "Give the identity the right to read it.",
    "not_found": "Check the name.",
    "unsupported_environment": "Check it some other way, and use audit_ignore.",
    "vault_not_found": "Give the identity Reader on the vault.",
}


@dataclass(frozen=True)
class Finding:
    severity: str
    code: str
    resource: str
    subject: str  # the host name, certificate or setting
    found: str
    cure: str

    @classmethod
    def of(cls, problem: Problem, resource: str, subject: str) -> Finding:
        severity = _SEVERITY_OF.get(problem.reason, WARNING)
        cure = problem.cure or "Run the job's role for this name."
        return cls(severity, problem.reason, resource, subject, problem.found, cure)


@dataclass(frozen=True)
class Site:
    """A name that a resource should serve over TLS."""

    name: str
    resource: str
    renews: bool  # by itself, while its conditions hold
    port: int = 443
    address: str | None = None  # where to ask for it, if not where its DNS leads
    expires: float | None = None  # by the cloud's API, since a CDN may hide this certificate from visitors
    private: bool = False  # an outsider's handshake may rightly fail
    closed: str = ""  # why it can't be visited, if that is known beforehand
    origin: str | None = None  # the resource's own address, where a CDN may hide an expiry that the API does not give
    managed: bool = False  # the cloud issues its certificate, and chooses how long that lives
    life: float | None = None  # seconds from that certificate's start to its end, where the API gives both
    secret: str = ""  # the URL in Key Vault that its certificate is linked to


@dataclass(frozen=True)
class Front:
    """Where DNS can lead, and the names that are answered there."""

    resource: str
    targets: Sequence[str]  # addresses, and patterns of CNAME targets
    claims: Sequence[str]  # patterns of host names
    members: Sequence[str] = ()  # the other resources that answer there
    shared_addresses: Sequence[str] = ()  # lead there too, but also to what is not audited


@dataclass(frozen=True)
class AddressRecord:
    """An address record in one of the cloud's zones."""

    name: str
    type: str
    target: str
    zone: str
    audited: bool  # the zone is in one of the given groups or projects


@dataclass
class Inventory:
    findings: list[Finding] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)
    fronts: list[Front] = field(default_factory=list)
    records: list[AddressRecord] = field(default_factory=list)
    resources: list[str] = field(default_factory=list)
    followed: list[str] = field(default_factory=list)  # if only some names are asked about

    @classmethod
    def merged(cls, parts: Sequence[Json]) -> Inventory:
        kinds = {"findings": Finding, "sites": Site, "fronts": Front, "records": AddressRecord}
        lists = {key: [kind(**item) for part in parts for item in part.get(key, ())] for key, kind in kinds.items()}
        return cls(**lists, resources=[resource for part in parts for resource in part.get("resources", ())])

    def wants(self, held: str) -> bool:
        """Whether a name or a wildcard that a resource holds is of interest."""
        return not self.followed or any(fnmatchcase(name, held) for name in self.followed)

    def result(self) -> Json:
        return {"inventory": asdict(self)}

    def add(self, severity: str, code: str, resource: str, subject: str, found: str, cure: str) -> None:
        self.findings.append(Finding(severity, code, resource, subject, found, cure))

    def add_zone(self, zone: str, sets: Sequence[RecordSet], audited: bool) -> None:
        addressing = (each for each in sets if each.type in ADDRESS_TYPES)
        self.records += [AddressRecord(s.name, s.type, value, zone, audited) for s in addressing for value in s.values]

    @contextmanager
    def checking(self, resource: str, subject: str) -> Iterator[None]:
        """What the block could not read is unknown, and the audit goes on. Without a sign-in nothing is known."""
        try:
            yield
        except Failure as error:
            if error.reason in ("bad_credentials", "invalid_input"):
                raise
            self.add(UNKNOWN, "not_checked", resource, subject, str(error), _CURES.get(error.reason, "Run again."))


def scopes(given: Sequence[object] | None, option: str) -> list[str]:
    """Resource groups or projects, both of which ignore letter case."""
    names = list(dict.fromkeys(name.lower() for name in split_list(given)))
    if len(names) > _MOST_SCOPES:
        raise BadInput(f"{option} has {len(names)} names; the limit is {_MOST_SCOPES}.")
    if wrong := next((name for name in names if "/" in name or not name.strip(".")), None):
        raise BadInput(f"{option} takes names, such as prod, not ids or paths like {wrong[:100]!r}.")
    if wrong := next((name for name in names if "*" in name and (name, option) != (ALL, "resource_groups")), None):
        raise BadInput(f"{option} takes no pattern like {wrong[:100]!r}. Only resource_groups takes '*', for all.")
    return names
