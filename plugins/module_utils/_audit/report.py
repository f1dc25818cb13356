"""The audit's last step: visit each name, join what the clouds said, and write the report."""

from __future__ import annotations

import json
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from .._dns.resolver import DnsError, Resolver
from .._errors import BadInput, Failure
from .._https.visit import Prober, Shown, Silence, Visit
from .._names import covers, fold, host_name, host_names, is_pattern, split_list
from .._problems import MOST_CHARACTERS, Problem, by_cause
from .._task import Json, Task
from .._wait import in_parallel
from .baseline import FORMAT, Baseline, codes_of, read_baseline
from .expected import compare
from .findings import (
    USUAL_MIN_DAYS,
    dangling,
    one_line,
    origin_unseen,
    server_name,
    site_findings,
    site_row,
    timestamp,
    unclaimed,
)
from .inventory import CRITICAL, SEVERITIES, AddressRecord, Finding, Inventory, Site
from .markdown import markdown
from .metrics import metrics
from .page import page
from .trail import Follower, Link, Trail, trail_lines

_WORKERS = 128  # they mostly wait, and an unreachable name takes seconds
_TABLE_ROWS = 20
_FAILURE_ROOM = MOST_CHARACTERS - 200  # after the counts
# Azure's names for what may have been deleted. Whoever gets such a name next gets the record's traffic.
_AZURE_HOSTS = (".azurecontainerapps.io", ".cloudapp.azure.com", ".azurewebsites.net")


@dataclass(frozen=True)
class Options:
    inventories: list[Json]
    resource_groups: list[str]
    gcp_projects: list[str]
    ignore: list[str]
    expected: list[str]
    fail_on: str
    domains: tuple[str, ...] = ()
    directory: str = "."
    baseline: Any = None
    min_days: int | None = None
    report_dir: str | None = None


def report(task: Task) -> None:
    options, now = task.options(Options), time.time()
    if options.min_days is not None and options.min_days < 0:
        raise BadInput(f"min_days is {options.min_days}; give a number of days, 0 or more.")
    scope = _scope(options)
    baseline = read_baseline(options.baseline, options.directory)
    inventory, resolver = Inventory.merged(options.inventories), Resolver.for_task(task)
    trails = _follow(options, inventory, resolver, now)
    rows, found = _of_trails(trails, inventory) if trails else _examine(options, inventory, resolver, now)
    findings = _ranked(found, options.ignore, baseline, timestamp(now))
    counted = [finding for finding in findings if not finding["ignored"]]
    failing = _failing(counted, options.fail_on)
    document: Json = {
        "format": FORMAT,
        "checked_at": timestamp(now),
        **scope,
        "min_days": USUAL_MIN_DAYS if options.min_days is None else options.min_days,
        "passed": not failing,
        "counts": {severity: sum(finding["severity"] == severity for finding in counted) for severity in SEVERITIES},
        "findings": findings,
        "domains": _with_status(rows, findings),
        "resources": sorted(set(inventory.resources)),
        **({"trails": [trail.as_result() for trail in trails]} if trails else {}),
    }
    # The files and the artifact are the next audit's baseline, so a look at a few names leaves them as they are.
    folder = None if trails or task.check_mode else options.report_dir
    task.result |= _result(document, counted, failing, _write(Path(folder), document) if folder else {})


def _scope(options: Options) -> dict[str, list[str]]:
    groups = sorted({group.lower() for group in split_list(options.resource_groups)})
    projects = sorted({project.lower() for project in split_list(options.gcp_projects)})
    if not groups and not projects:
        raise BadInput("There is nothing to audit: set audit_resource_groups, audit_gcp_projects or both.")
    return {"resource_groups": groups, "gcp_projects": projects}


def _follow(options: Options, inventory: Inventory, resolver: Resolver, now: float) -> list[Trail]:
    if not (names := host_names(options.domains)):
        return []
    prober = Prober()

    def visit(site: Site) -> tuple[Json, list[Finding]]:
        answer = prober.ask(Visit(site.address or site.name, server_name(site), site.port))
        row = site_row(site, answer, None, options.min_days, now)
        return row, list(site_findings(site, answer, row, False, now))

    return in_parallel(Follower(inventory, resolver, visit).follow, names, _WORKERS)


def _of_trails(trails: Sequence[Trail], inventory: Inventory) -> tuple[list[Json], list[Finding]]:
    """What could not be read matters only if a name was not found where it leads."""
    is_lost = any(trail.broken is Link.FRONT_END for trail in trails)
    unread = [finding for finding in inventory.findings if is_lost and finding.code == "not_checked"]
    found = [finding for trail in trails for finding in trail.findings]
    return [row for trail in trails for row in trail.rows], [*found, *unread]


def _examine(
    options: Options, inventory: Inventory, resolver: Resolver, now: float
) -> tuple[list[Json], list[Finding]]:
    """A row for each name, and every finding."""
    expected = list(dict.fromkeys(map(host_name, split_list(options.expected))))
    further, differences = compare(expected, inventory.sites)
    inventory.sites += further
    rows, seen = _visit(inventory, resolver, options.min_days, now)
    return rows, [*inventory.findings, *seen, *differences, *_dangling(inventory, resolver)]


def _failing(findings: Sequence[Json], fail_on: str) -> dict[str, Problem]:
    """By subject, the worst of its findings that fail the audit. They come ranked."""
    severe = () if fail_on == "never" else SEVERITIES[: SEVERITIES.index(fail_on) + 1]
    failing: dict[str, Problem] = {}
    for finding in findings:
        if finding["new"] and finding["severity"] in severe:
            problem = Problem(finding["code"], one_line(finding["found"]), finding["cure"])
            failing.setdefault(one_line(finding["subject"]), problem)
    return failing


def _with_status(rows: Sequence[Json], findings: Sequence[Json]) -> list[Json]:
    """Each name with the severity of its worst finding. The worst names come first."""
    rank = [*SEVERITIES, "ignored", "ok"].index
    worst: dict[tuple[str, str], str] = {}
    for finding in findings:
        key = (finding["resource"], finding["subject"])
        status = "ignored" if finding["ignored"] else finding["severity"]
        worst[key] = min(status, worst.get(key, "ok"), key=rank)
    names = [{**row, "status": worst.get((row["resource"], row["name"]), "ok")} for row in rows]
    return sorted(names, key=lambda row: (rank(row["status"]), row["days_left"] or 0, row["name"]))


def _result(document: Json, counted: Sequence[Json], failing: dict[str, Problem], files: dict[str, str]) -> Json:
    summary = _summary(document)
    written = [f"Report: {', '.join(files.values())}"] if files else []
    failure = {"reason": "audit_failed", "msg": f"{summary}\n{by_cause(failing, _FAILURE_ROOM)}"} if failing else {}
    scope = ",".join([*document["resource_groups"], *document["gcp_projects"]])
    followed = [line for trail in document.get("trails", ())[:_TABLE_ROWS] for line in trail_lines(trail)]
    kept = {key: document[key] for key in ("checked_at", "passed", "counts", "findings")}
    return {
        "outcome": {"changed": False, "failed": not document["passed"], "msg": summary, **document, "files": files},
        "summary": [*followed, *_table(counted), *written, summary],
        "failure": failure,
        "artifact": {} if followed else {scope: kept},
    }


def _visit(
    inventory: Inventory, resolver: Resolver, min_days: int | None, now: float
) -> tuple[list[Json], list[Finding]]:
    prober, sites = Prober(), list(dict.fromkeys(inventory.sites))
    # A name that the cloud already shows to be down, or not yet issued, is not reported again for its handshake.
    explained = {
        (each.resource, each.subject)
        for each in inventory.findings
        if each.severity == CRITICAL or each.code == "certificate_pending"
    }

    def hidden(site: Site, row: Json) -> bool:
        with suppress(DnsError):
            if site.address and row["trusted"] is False:
                return site.address not in resolver.addresses(server_name(site))
        return False

    def visit(site: Site) -> tuple[Json, list[Finding]]:
        host, name = site.address or site.name, server_name(site)
        answer = Silence(False, site.closed) if site.closed else prober.ask(Visit(host, name, site.port))
        direct = prober.ask(Visit(site.origin, name, site.port)) if site.origin else answer
        own = direct if isinstance(direct, Shown) and any(covers(each, name) for each in direct.names) else None
        row = site_row(site, answer, own, min_days, now)
        if (site.resource, site.name) in explained:
            return row, []
        unseen = [origin_unseen(site)] if site.origin and not own and isinstance(answer, Shown) else []
        return row, [*site_findings(site, answer, row, hidden(site, row), now), *unseen]

    visits = in_parallel(visit, sites, _WORKERS)
    return [row for row, _found in visits], [finding for _row, found in visits for finding in found]


def _dangling(inventory: Inventory, resolver: Resolver) -> Iterator[Finding]:
    def hops(site: Site) -> list[str]:
        try:
            return [] if is_pattern(site.name) else resolver.chain(site.name)[1:]
        except DnsError:
            return []

    def dead(record: AddressRecord) -> Finding | None:
        try:
            return None if resolver.addresses(record.target) else dangling(record, "which no longer exists")
        except DnsError as error:
            return Finding.of(error.problem, f"DNS zone {record.zone}", record.name)

    if any(unclaimed(inventory.records, inventory.fronts, ())):
        passed = {hop for chain in in_parallel(hops, inventory.sites, _WORKERS) for hop in chain}
        yield from unclaimed(inventory.records, inventory.fronts, passed)
    hosted = [each for each in inventory.records if each.audited and each.target.endswith(_AZURE_HOSTS)]
    yield from filter(None, in_parallel(dead, hosted, _WORKERS))


def _ranked(findings: Sequence[Finding], ignore: Sequence[str], baseline: Baseline, checked_at: str) -> list[Json]:
    """The new, then the known, then those that the user has accepted; of each, the worst first."""
    accepted = set(map(fold, split_list(ignore)))
    listed = [
        {
            **asdict(each),
            "ignored": not accepted.isdisjoint(_ways_to_name(each)),
            "new": baseline.is_new(vars(each), checked_at),
        }
        for each in dict.fromkeys(findings)
    ]
    return sorted(
        listed,
        key=lambda f: (
            f["ignored"],
            not f["new"],
            SEVERITIES.index(f["severity"]),
            f["resource"],
            f["subject"],
            f["code"],
            f["found"],
        ),
    )


def _ways_to_name(finding: Finding) -> list[str]:
    """In audit_ignore: by a code alone, or with the subject."""
    codes = codes_of(vars(finding))
    return [*codes, *(_key(replace(finding, code=code)) for code in codes)]


def _key(finding: Finding) -> str:
    return f"{finding.code}:{finding.subject.lower().replace(' ', '_')}"


def _summary(document: Json) -> str:
    counts = ", ".join(f"{count} {severity}" for severity, count in document["counts"].items() if count)
    new = [each["new"] for each in document["findings"] if not each["ignored"]]
    counts += "" if all(new) else f" ({sum(new)} new)"
    return f"Names: {len(document['domains'])}. Resources: {len(document['resources'])}. Findings: {counts or 'none'}."


def _table(findings: Sequence[Json]) -> list[str]:
    rows = [
        [*(one_line(each[key]) for key in ("severity", "code", "subject", "resource")), "" if each["new"] else "known"]
        for each in findings[:_TABLE_ROWS]
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return lines + ([f"{len(findings) - len(rows)} more are in audit_result."] if findings[_TABLE_ROWS:] else [])


def _write(folder: Path, document: Json) -> dict[str, str]:
    summary = _summary(document)
    # audit.json is last, since it is the next run's baseline: what is not reported everywhere stays new.
    texts = {"html": page(document, summary), "md": markdown(document, summary), "prom": metrics(document)}
    texts["json"] = json.dumps(document, indent=2) + "\n"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for kind, text in texts.items():
            _replace(folder / f"audit.{kind}", text)
    except OSError as error:
        raise Failure("report_not_written", f"Could not write the report to {folder}: {error.strerror}.") from None
    return {kind: str((folder / f"audit.{kind}").absolute()) for kind in texts}


def _replace(path: Path, text: str) -> None:
    """In one step, so that neither a collector nor the next run reads half a file. A link and a mode are kept."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_text(text, encoding="utf-8", errors="replace")
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
