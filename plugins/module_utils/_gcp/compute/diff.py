"""The diff of a rotation: the family's certificates, and what each proxy holds. Pure."""

from __future__ import annotations

from ..._task import Json
from .plan import Plan
from .steps import Phase, Step, Write


def picture(plan: Plan) -> Json:
    return {
        **{_key(cert.name): sorted(cert.domains) for cert in plan.family},
        **{key: list(plan.resources.proxies[key].certificates) for key in plan.proxies},
    }


def predicted(plan: Plan, step: Step, to_the_end: bool) -> Json:
    """The picture after a run that ends the rotation, or that makes only the writes which are due now."""
    after = picture(plan)
    to_the_end = to_the_end and step.kind is not Phase.BLOCKED
    if not (to_the_end or step.is_write):
        return after
    lists = plan.attach | (plan.swap if to_the_end or step.kind is Write.SWAP else {})
    after |= {key: list(names) for key, names in lists.items()}
    if plan.name:
        after[_key(plan.name)] = sorted(plan.names)
    for name in plan.doomed:
        if to_the_end or _is_deleted_now(name, plan, step):
            del after[_key(name)]
    return after


def difference(before: Json, after: Json) -> tuple[Json, Json]:
    differing = [key for key in before | after if before.get(key) != after.get(key)]
    return {key: before[key] for key in differing if key in before}, {
        key: after[key] for key in differing if key in after
    }


def _is_deleted_now(name: str, plan: Plan, step: Step) -> bool:
    is_due = name in plan.stale or name == step.subject
    return is_due and not plan.resources.users(name)


def _key(certificate: str) -> str:
    return f"sslCertificates/{certificate}"
