"""Plans a rotation from what the cloud shows now. Pure: a resumed run gets the rest of the same plan."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..._errors import Failure
from ..._names import guard_purge
from .conditions import FIRST_NAME_BYTES, MOST_CERTIFICATES, list_problem, proxy_problem
from .model import FAILED_FOR_GOOD, MARK_VERSION, Certificate, Proxy, Resources, generation_name
from .options import Wanted

Lists = dict[str, tuple[str, ...]]  # by proxy key, the certificates that it is to hold


@dataclass(frozen=True)
class Plan:
    resources: Resources
    proxies: tuple[str, ...]  # those named that exist
    family: tuple[Certificate, ...]  # every certificate that we may touch, oldest first
    names: tuple[str, ...]  # what the certificate is to hold
    dropped: tuple[str, ...]  # what the family holds beyond that
    inherits: bool  # whether some of the names are known only from a certificate that was never served
    name: str | None  # the certificate to end with; None when no name is wanted
    target: Certificate | None  # that certificate, once it exists
    stale: tuple[str, ...]  # never served and not the target: these go at once
    outgoing: tuple[str, ...]  # these go once the target is served
    attach: Lists  # the target beside the outgoing ones, and the stale ones off
    swap: Lists  # then the target in their place
    left: dict[str, list[str]]  # stale or outgoing, but used by these other proxies

    @property
    def doomed(self) -> list[str]:
        return [name for name in (*self.stale, *self.outgoing) if name not in self.left]

    @property
    def clears_first(self) -> bool:
        """A waiting certificate holds up its successor, so it goes first, unless it alone remembers a wanted name."""
        return bool(self.stale) and not self.inherits and all(cert.status != FAILED_FOR_GOOD for cert in self.family)

    @property
    def attached(self) -> bool:
        """The certificate to end with exists, and is on every proxy."""
        return self.target is not None and not self.attach

    @property
    def carried(self) -> list[Certificate]:
        """What the proxies hold, ours or not."""
        return [cert for key in self.proxies for cert in self.resources.carried_by(key)]

    @property
    def unissued(self) -> bool:
        return self.name is not None and not (self.target and self.target.status == "ACTIVE")


def plan_rotation(
    wanted: Wanted, resources: Resources, troubled: Collection[str] = (), carried: Sequence[str] = ()
) -> Plan:
    """`troubled` names fail our checks. `carried` names are kept although the certificate that had them is gone."""
    proxies = tuple(key for key in wanted.proxies if key in resources.proxies)
    family = _Family(resources, proxies, _members(wanted, resources))
    lasting = family.lasting_names()
    names = _names(wanted, list(dict.fromkeys([*lasting, *family.pending_names(troubled), *carried])))
    _check_proxies(wanted, resources, bool(names))
    target = family.best_for(names)
    name = target.name if target else _new_name(wanted, names, resources)
    stale = tuple(cert.name for cert in family.unserved if cert is not target)
    outgoing = tuple(cert.name for cert in family.served if cert is not target)
    attach, swap = _proxy_changes([resources.proxies[key] for key in proxies], name, stale, outgoing)
    left = family.other_users([*stale, *outgoing])
    return Plan(
        resources=resources,
        proxies=proxies,
        family=tuple(family.members),
        names=names,
        dropped=family.names_beyond(names, left),
        inherits=not {*family.served_names(), *wanted.adding}.issuperset(names),
        name=name,
        target=target,
        stale=stale,
        outgoing=outgoing,
        attach=attach,
        swap=swap,
        left=left,
    )


class _Family:
    """The certificates that a rotation may touch, oldest first."""

    def __init__(self, resources: Resources, proxies: Sequence[str], members: Sequence[Certificate]) -> None:
        self._resources, self._proxies, self.members = resources, proxies, members
        self.here = [cert for cert in members if set(resources.users(cert.name)) & set(proxies)]
        self.unserved = [cert for cert in members if _never_served(cert, self.here)]
        self.served = [cert for cert in members if cert not in self.unserved]

    def lasting_names(self) -> list[str]:
        """The names that `domains` adds to: those that are served, or were taken over."""
        return self._names_in_force([cert for cert in self.members if cert in self.served or not cert.family])

    def served_names(self) -> list[str]:
        return self._names_in_force(self.served)

    def pending_names(self, troubled: Collection[str]) -> list[str]:
        """Those that an earlier run asked for, and that can succeed."""
        ours = [cert for cert in self.unserved if cert.family]
        asked = [cert for cert in ours if cert in self.here or not self._resources.users(cert.name)]
        if not asked:
            return []
        failing = {name for name, status in asked[-1].domain_status.items() if status.startswith("FAILED")}
        return [name for name in asked[-1].domains if name not in troubled and name not in failing]

    def best_for(self, names: Sequence[str]) -> Certificate | None:
        """One that has just these names and will last: if possible on the proxies, and served."""
        matching = [cert for cert in self.members if names and set(cert.domains) == set(names) and _will_last(cert)]
        return min(matching, key=lambda cert: (cert not in self.here, cert in self.unserved), default=None)

    def other_users(self, certificates: Sequence[str]) -> dict[str, list[str]]:
        """For those of these certificates that are on a proxy which was not named."""
        users = {
            name: [key for key in self._resources.users(name) if key not in self._proxies] for name in certificates
        }
        return {name: keys for name, keys in users.items() if keys}

    def names_beyond(self, names: Sequence[str], left: Collection[str]) -> tuple[str, ...]:
        leaving = [cert for cert in self.members if cert in self.here or cert.name not in left]
        return tuple(dict.fromkeys(old for cert in leaving for old in cert.domains if old not in names))

    def _names_in_force(self, certificates: Sequence[Certificate]) -> list[str]:
        """Of those on the proxies. If none is served there: of those taken over, and of our newest."""
        if any(cert in self.here for cert in self.served):
            sources = [cert for cert in certificates if cert in self.here]
        else:
            ours = [cert for cert in certificates if cert.family]
            sources = [*(cert for cert in certificates if not cert.family), *ours[-1:]]
        return [name for cert in sources for name in cert.domains]


def _will_last(cert: Certificate) -> bool:
    return cert.managed and cert.status not in (FAILED_FOR_GOOD, "RENEWAL_FAILED") and not cert.expired


def _new_name(wanted: Wanted, names: Sequence[str], resources: Resources) -> str | None:
    """Of the certificate that is to be made. Raises if Google would not take the list."""
    if problem := list_problem(names):
        raise Failure(problem.reason, problem.message)
    return generation_name(wanted.name, names, resources.certificates) if names else None


def _proxy_changes(
    proxies: Sequence[Proxy], name: str | None, stale: Sequence[str], outgoing: Sequence[str]
) -> tuple[Lists, Lists]:
    """Plan.attach and Plan.swap."""
    attach, swap = {}, {}
    for proxy in proxies:
        beside, final = _lists(proxy, name, stale, outgoing)
        if beside != proxy.certificates:
            attach[proxy.key] = beside
        if final != beside:
            swap[proxy.key] = final
    return attach, swap


def _members(wanted: Wanted, resources: Resources) -> list[Certificate]:
    family = [
        cert
        for cert in resources.certificates.values()
        if wanted.name == cert.family or cert.name in wanted.replaces or (cert.name == wanted.name and cert.managed)
    ]
    for cert in family:
        if cert.mark_version not in (None, MARK_VERSION):
            message = f"{cert.name} was marked by a newer lastmile.cloud (format {cert.mark_version}). Upgrade to it."
            raise Failure("unknown_mark", message)
        if cert.name.startswith("mcrt-") and not cert.family:
            message = f"{cert.name} belongs to GKE, whose controller would make it again. Change it in the cluster."
            raise Failure("gke_owned", message)
    return sorted(family, key=lambda cert: (cert.created, cert.name))


def _never_served(cert: Certificate, here: Sequence[Certificate]) -> bool:
    """PROVISIONING_FAILED can show briefly on a certificate that is served, so alone it proves nothing."""
    if cert.issued:
        return False
    if cert.status == "PROVISIONING_FAILED":
        troubled = any(status.startswith("FAILED") for status in cert.domain_status.values())
        return troubled and any(other.issued and other.created < cert.created for other in here)
    return cert.status in ("PROVISIONING", "MANAGED_CERTIFICATE_STATUS_UNSPECIFIED", FAILED_FOR_GOOD)


def _names(wanted: Wanted, held: Sequence[str]) -> tuple[str, ...]:
    if not wanted.present:
        names = [] if wanted.remove_certificate else [name for name in held if name not in wanted.domains]
    elif wanted.purge:
        names = list(wanted.domains)
        guard_purge(names, [name for name in held if name not in names], wanted.max_removals)
    else:
        names = list(dict.fromkeys([*held, *wanted.domains]))
    return tuple(sorted(names, key=lambda name: len(name) > FIRST_NAME_BYTES))


def _check_proxies(wanted: Wanted, resources: Resources, needed: bool) -> None:
    if needed and not wanted.proxies:
        raise Failure("invalid_input", "Google issues only to a proxy: set target_https_proxies or target_ssl_proxies.")
    for key in wanted.proxies:
        if key not in resources.proxies:
            if needed:
                known = ", ".join(list(resources.proxies)[:10]) or "none"
                raise Failure("not_found", f"The project has no global {key}. Its proxies: {known}.")
        elif problem := proxy_problem(resources.proxies[key]):
            raise Failure(problem.reason, problem.message)


def _lists(
    proxy: Proxy, name: str | None, stale: Sequence[str], outgoing: Sequence[str]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The new one waits at the end, since the first is what clients without SNI get."""
    beside = tuple(held for held in proxy.certificates if held not in stale)
    if name and name not in beside:
        beside += (name,)
    final = tuple(filter(None, dict.fromkeys(name if held in outgoing else held for held in beside)))
    if len(beside) > MOST_CERTIFICATES:
        raise Failure(
            "proxy_full",
            f"{proxy.key} holds {MOST_CERTIFICATES} certificates, Google's limit, so the new one has no room beside "
            "the old. Take one off first.",
        )
    if proxy.certificates and not final:
        raise Failure(
            "last_certificate",
            f"That would leave {proxy.key} with no certificate, which Google refuses. Attach another, or delete "
            "the proxy, first.",
        )
    return beside, final
