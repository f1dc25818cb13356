"""Keeps secrets that were pasted into the settings out of the result and the log, which both echo the options."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ansible.module_utils.common.validation import check_type_dict, check_type_list

from ..._masking import MaskingModule, texts_in
from ..._task import Json
from ..vault_urls import SECRET_NAME
from .options import SETTING_NAME, TEXT_FIELDS, Item, visible

_WORDS = ("vault", "secret_name", "type", "sticky", "migrate")  # a plain word in one of these is no secret


class SettingsModule(MaskingModule):
    def suspects(self) -> Iterator[str]:
        """What we can't read as a secret's address may be the secret itself."""
        yield from super().suspects()
        for option in ("settings", "connection_strings"):
            yield from _refused_in_list(self.params.get(option), self.argument_spec[option]["options"])


def _refused_in_list(given: Any, spec: Json) -> Iterator[str]:
    try:
        entries = [check_type_dict(entry) for entry in check_type_list(given)]  # type: ignore[no-untyped-call, unused-ignore]
    except TypeError:
        yield from texts_in(given)
        if isinstance(given, str):  # Ansible echoes it cut into a list
            yield from given.split(",")
        return
    for entry in entries:
        for key in _refused_keys(entry, spec):
            yield from texts_in(entry[key])


def _refused_keys(entry: Json, spec: Json) -> list[str]:
    texts: Json = {key: visible(str(value)) for key, value in entry.items() if value is not None}
    item = Item(**{field: texts.get(field, "") for field in TEXT_FIELDS})

    def is_accepted(key: str) -> bool:
        if key not in spec:
            return False
        if key == "name":
            return bool(SETTING_NAME.fullmatch(item.name)) and isinstance(entry[key], str | int)
        if key in _WORDS and SECRET_NAME.fullmatch(texts[key]):
            return True
        return key in TEXT_FIELDS and item.secret("") is not None

    return [key for key in texts if not is_accepted(key)]
