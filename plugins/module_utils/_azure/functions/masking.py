"""Keeps secrets that were pasted into the options out of the result and the log, which both echo the options."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.common.validation import check_type_dict, check_type_list

from ..._task import Json, register_secret  # type: ignore[attr-defined]
from ..vault_urls import SECRET_NAME
from .options import SETTING_NAME, TEXT_FIELDS, Item, visible

_SHORTEST = 4  # blanking a shorter word would garble the message
_WORDS = ("vault", "secret_name", "type", "sticky", "migrate")  # a plain word in one of these is no secret


class MaskingModule(AnsibleModule):
    """Masks whatever will be refused, before Ansible's own check of the options can fail and echo it."""

    def __init__(self, spec: Json) -> None:
        super().__init__(spec, supports_check_mode=True)  # type: ignore[no-untyped-call, unused-ignore]

    def _load_params(self) -> None:
        super()._load_params()  # type: ignore[no-untyped-call, unused-ignore]
        refused = {text.strip() for text in _refused(self.params, self.argument_spec)}
        for text in refused:
            if len(text) >= _SHORTEST:
                self._mask(text)

    def _mask(self, text: str) -> None:
        self.no_log_values.add(text)
        if register_secret is not None:
            register_secret(text)


def _refused(arguments: Json, spec: Json) -> Iterator[str]:
    """What we can't read as a secret's address may be the secret itself."""
    aliases = {alias for option in spec.values() for alias in option.get("aliases", ())}
    for option, value in arguments.items():
        if option in ("settings", "connection_strings"):
            yield from _refused_in_list(value, spec[option]["options"])
        elif option not in {*spec, *aliases} and not option.startswith("_ansible"):
            yield from _texts(value)


def _refused_in_list(given: Any, spec: Json) -> Iterator[str]:
    try:
        entries = [check_type_dict(entry) for entry in check_type_list(given)]  # type: ignore[no-untyped-call, unused-ignore]
    except TypeError:
        yield from _texts(given)
        if isinstance(given, str):  # Ansible echoes it cut into a list
            yield from given.split(",")
        return
    for entry in entries:
        for key in _refused_keys(entry, spec):
            yield from _texts(entry[key])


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


def _texts(value: Any) -> Iterator[str]:
    """Every text and number in `value`, however deep."""
    if isinstance(value, dict):
        yield from _texts(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
