"""The parts of an Azure resource id."""

from __future__ import annotations

from dataclasses import dataclass

from .._errors import third_party

with third_party("azure-mgmt-core"):
    from azure.mgmt.core.tools import parse_resource_id


@dataclass(frozen=True)
class ResourceId:
    """A part that the id lacks is empty."""

    subscription: str
    group: str
    type: str  # of the top resource, such as Microsoft.Web/sites
    name: str  # of the top resource
    child: str  # the name of the resource beneath it, such as a slot

    @classmethod
    def parse(cls, text: str) -> ResourceId:
        parts = {key: str(value) for key, value in parse_resource_id(text).items()}
        if "subscription" not in parts:  # the library gives other text back as a name
            return cls("", "", "", "", "")
        return cls(
            subscription=parts["subscription"],
            group=parts.get("resource_group", ""),
            type=f"{parts['namespace']}/{parts['type']}" if "type" in parts else "",
            name=parts.get("name", ""),
            child=parts.get("child_name_1", ""),
        )
