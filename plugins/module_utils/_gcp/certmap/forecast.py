"""The writes that a run would make if DNS arrived, Google issued and nothing lagged; and their diff. Pure."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from ..._dns.records import Record
from ..._https.front_end import Action
from ..._task import Json
from ..compute.model import HTTPS
from .model import (
    AUTHORIZATIONS,
    CERTIFICATES,
    ENTRIES,
    MAPS,
    Authorization,
    Certificate,
    Contents,
    Entry,
    Mark,
    Verb,
    Write,
    base_of,
    proxy_key,
)
from .observed import Observed
from .plan import Plan
from .steps import WORK

_MOST_ROUNDS = 30  # a move from classic with a purge, the longest way, takes about half as many


@dataclass(frozen=True)
class Forecast:
    writes: list[Write]
    uncovered: list[str]  # the names that clients without SNI would lose


def forecast(observed: Observed, gets_to: Callable[[str, Action], bool] = lambda _name, _action: True) -> Forecast:
    """`gets_to` says whether a listed name comes as far as a step."""
    observed = _without_waits(observed)
    writes: list[Write] = []
    uncovered: list[str] = []
    for _round in range(_MOST_ROUNDS):
        plan = Plan(observed)
        uncovered += plan.primary.uncovered
        if not (batch := next_batch(plan, gets_to)):
            break
        writes += batch
        observed = after(observed, batch)
    return Forecast(writes, list(dict.fromkeys(uncovered)))


def next_batch(plan: Plan, gets_to: Callable[[str, Action], bool]) -> list[Write]:
    """The writes that the engine would ask for next."""
    for action in WORK:
        due = [label for label, job in plan.next_jobs.items() if job.writes and job.step.action is action]
        if allowed := [label for label in due if label not in plan.names or gets_to(label, action)]:
            return missing_map(plan, allowed) or list(plan.writes_for(allowed))
    return []


def missing_map(plan: Plan, labels: Sequence[str]) -> list[Write]:
    """The map is made before the first write for a listed name."""
    contents = plan.observed.contents
    is_needed = not contents.exists and any(label in plan.names for label in labels)
    return [Write(Verb.CREATE, MAPS, contents.map)] if is_needed else []


def after(observed: Observed, writes: Iterable[Write]) -> Observed:
    """With these writes made, and what they start finished."""
    contents, proxies, exists = observed.contents, dict(observed.compute.proxies), observed.contents.exists
    tables: Json = {
        AUTHORIZATIONS: dict(contents.authorizations),
        CERTIFICATES: dict(contents.certificates),
        ENTRIES: dict(contents.entries),
    }
    for write in writes:
        if write.collection == HTTPS:
            link = f"/{MAPS}/{contents.map}" if write.uses else ""
            proxies[proxy_key(write.id)] = replace(proxies[proxy_key(write.id)], certificate_map=link)
        elif write.collection == MAPS:
            exists = write.verb is Verb.CREATE
        elif write.verb is Verb.DELETE:
            del tables[write.collection][write.id]
        else:
            tables[write.collection][write.id] = _written(write, contents)
    contents = Contents(contents.map, exists, tables[AUTHORIZATIONS], tables[CERTIFICATES], tables[ENTRIES])
    return replace(observed, contents=contents, compute=replace(observed.compute, proxies=proxies))


def diff(writes: Iterable[Write]) -> tuple[Json, Json]:
    before, now = {}, {}
    for write in writes:
        if write.verb is not Verb.CREATE:
            before[str(write)] = _describe(write, write.used)
        if write.verb is not Verb.DELETE:
            now[str(write)] = _describe(write, write.uses)
    return before, now


def _without_waits(observed: Observed) -> Observed:
    contents = observed.contents
    certificates = {key: _issued(certificate) for key, certificate in contents.certificates.items()}
    entries = {key: replace(entry, active=True, updated=0.0) for key, entry in contents.entries.items()}
    return replace(
        observed,
        wanted=replace(observed.wanted, settle_time=0, drain_time=0),
        contents=replace(contents, certificates=certificates, entries=entries),
        switched={},
        unproved=(),
        still_on_map=(),
    )


def _issued(certificate: Certificate) -> Certificate:
    is_pending = certificate.state == "PROVISIONING" and not certificate.expires
    will_come = is_pending and bool(certificate.authorizations) and not certificate.failures
    return replace(certificate, expires=math.inf) if will_come else certificate


def _written(write: Write, contents: Contents) -> Authorization | Certificate | Entry:
    mark = Mark(contents.map, write.name)
    if write.collection == AUTHORIZATIONS:
        domain = base_of(write.name)
        return Authorization(write.id, domain, write.per_project, Record(domain, "CNAME", "unknown"), mark)
    if write.collection == CERTIFICATES:
        return Certificate(write.id, write.domains or (write.name,), "ACTIVE", write.uses, math.inf, mark)
    return replace(
        contents.entries.get(write.id) or Entry(write.id, write.name, (), mark=mark), certificates=write.uses
    )


def _describe(write: Write, uses: Sequence[str]) -> str:
    if write.collection == HTTPS:
        return f"the map {uses[0]}" if uses else "its classic certificates"
    if write.collection == ENTRIES:
        return f"{write.name} gets {', '.join(uses)}"
    if write.collection == AUTHORIZATIONS:
        return base_of(write.name)
    return ", ".join(write.domains) or write.name or "present"
