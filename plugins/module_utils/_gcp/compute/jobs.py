"""What the role gcp_https and the module gcp_managed_cert_rotate do."""

from __future__ import annotations

from ..._https.options import HTTPS_SPEC
from ..._https.runner import https_pass
from ..._task import Task
from .apply import Rotation
from .options import ROTATE_SPEC
from .result import Conclusion
from .steps import Note
from .target import CertificateTarget

ROLE_SPEC = ROTATE_SPEC | HTTPS_SPEC


def https_role(task: Task) -> None:
    https_pass(task, CertificateTarget)


def rotate(task: Task) -> None:
    run = Rotation(task, Note())
    while run.goes_on:
        run.take_step()
    conclusion = Conclusion(run)
    conclusion.tell()
    task.result |= {"domains": [name.as_result() for name in conclusion.names], "ready": conclusion.ready}
    task.result |= conclusion.result
    task.fail_on(conclusion.problems)
