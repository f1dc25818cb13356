"""The limits of Azure that a user should hear of, given what a run will write. Pure."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from .edits import CONTENT_CONNECTION, SKIP_CHECK, edited, touches_content_share, value_of
from .job import Job
from .options import CONTENT_SHARE
from .references import in_app_configuration, is_plain

_STORAGE = "AzureWebJobsStorage"
_IDENTITY_STORAGE = tuple(f"{_STORAGE}__{part}" for part in ("accountName", "blobServiceUri", "queueServiceUri"))
_UNUSED_ON_FLEX = (
    CONTENT_CONNECTION,
    CONTENT_SHARE,
    SKIP_CHECK,
    "WEBSITE_CONTENTOVERVNET",
    "WEBSITE_RUN_FROM_PACKAGE",
    "WEBSITE_VNET_ROUTE_ALL",
    "FUNCTIONS_WORKER_RUNTIME",
    "FUNCTIONS_EXTENSION_VERSION",
)


def cautions(job: Job) -> Iterator[str]:
    site, after = job.seen.site, edited(job.seen.settings, job.plan.edits)
    named = {label.upper() for label in job.labels}
    if not site.flex and touches_content_share(job.plan.edits):
        yield from _content_share(after)
    if any(label.startswith(_STORAGE.upper()) for label in named):
        yield from _two_kinds_of_storage(after)
    if site.flex:
        yield from _unused_on_flex(named)
    if site.slotless and any(setting.sticky for setting in job.wanted):
        yield f"The plan of {job.app.label} has no slots, so sticky is ignored."
    if job.plan.identity.switch:
        yield from _app_configuration(after)


def _content_share(settings: Mapping[str, str]) -> Iterator[str]:
    yield (
        f"Azure can't check the content share through a reference, so {SKIP_CHECK} is 1. Azure then neither checks "
        "nor creates the share: if it is missing, or the secret is for another account, the app answers only 500."
    )
    if not value_of(settings, CONTENT_SHARE):
        yield f"{CONTENT_SHARE} is not set, so Azure assumes a share with a default name. It must exist."
    if is_plain(value_of(settings, CONTENT_CONNECTION) or ""):
        yield f"{CONTENT_CONNECTION} still holds a plain value."


def _two_kinds_of_storage(settings: Mapping[str, str]) -> Iterator[str]:
    rivals = [name for name in _IDENTITY_STORAGE if value_of(settings, name)]
    if rivals and value_of(settings, _STORAGE):
        yield (
            f"{_STORAGE} is set beside {rivals[0]}. A connection string there, even as a reference, overrides "
            "identity-based storage. Keep one of the two."
        )


def _unused_on_flex(named: set[str]) -> Iterator[str]:
    if unused := [name for name in _UNUSED_ON_FLEX if name in named]:
        yield f"A Flex Consumption app has no use for {', '.join(unused)}, and Azure may refuse them."


def _app_configuration(settings: Mapping[str, str]) -> Iterator[str]:
    if unproved := [name for name, text in settings.items() if in_app_configuration(text)]:
        yield (
            f"The identity also fetches the App Configuration references {', '.join(unproved)}, which are not "
            "proved. Let the new identity read their store first."
        )
