"""The job of the module gcp_certmap: the role's steps in one task, with DNS left to the caller."""

from __future__ import annotations

import math

from ..._dns.records import as_dicts
from ..._https.dns_queue import DnsQueue
from ..._https.memory import Memory
from ..._https.target import Report
from ..._task import Task
from .target import MapTarget


def manage_map(task: Task) -> None:
    task.params |= {"dns": "external", "dns_fallback": "fail"}
    memory = Memory()
    dns = DnsQueue(task, memory.dns)
    target = MapTarget(task, memory, dns, to_the_address=False)
    try:
        while (report := target.report()).phase or dns.is_due(report):
            if dns.is_due(report):
                dns.hand_over(report)
            else:
                target.advance(math.inf)
    finally:
        _conclude(task, target.report(), dns)
        task.result["obsolete_records"] = as_dicts(memory.dns.obsolete)
    task.fail_on(report.problems)


def _conclude(task: Task, report: Report, dns: DnsQueue) -> None:
    task.result |= {
        "domains": [each.as_result() for each in report.names],
        "ready": list(report.ready),
        "records": as_dicts(
            dict.fromkeys(record for each in report.names if each.publish for record in dns.to_make(each))
        ),
        **report.result,
    }
