"""Keeps a secret that was given under the wrong key out of the result and the log, which both echo the options."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NoReturn

from ansible.module_utils.basic import AnsibleModule

from ._task import Json, register_secret  # type: ignore[attr-defined]

_SHORTEST = 4  # blanking a shorter word would garble the message
_PRIVATE_KEY = "PRIVATE KEY-----"


class MaskingModule(AnsibleModule):
    """Masks whatever will be refused, before Ansible's own check of the options can fail and echo it."""

    def __init__(self, argument_spec: Json, **options: Any) -> None:
        super().__init__(argument_spec, **options)  # type: ignore[no-untyped-call, unused-ignore]

    def suspects(self) -> Iterator[str]:
        """The texts among the raw options that may be secrets."""
        yield from _under_unknown_keys(self.params, self.argument_spec)
        yield from (text for text in texts_in(self.params) if _PRIVATE_KEY in text)

    def fail_json(self, msg: str, **result: Any) -> NoReturn:  # type: ignore[override, unused-ignore]
        """From ansible-core 2.22 a secret is masked only where it is shown, and would stay in a registered result."""
        for text in sorted(self.no_log_values, key=len, reverse=True):
            msg = msg.replace(text, "********") if len(text) >= _SHORTEST else msg
        super().fail_json(msg, **result)

    def _load_params(self) -> None:
        super()._load_params()  # type: ignore[no-untyped-call, unused-ignore]
        for text in {text.strip() for text in self.suspects()}:
            if len(text) >= _SHORTEST:
                self.no_log_values.add(text)
                if register_secret is not None:
                    register_secret(text)


def _under_unknown_keys(given: Any, spec: Json) -> Iterator[str]:
    if isinstance(given, list):
        for entry in given:
            yield from _under_unknown_keys(entry, spec)
    elif isinstance(given, dict):
        options = {key: option for name, option in spec.items() for key in (name, *option.get("aliases", ()))}
        for key, value in given.items():
            if key not in options and not key.startswith("_ansible"):
                yield from texts_in(value)
            elif "options" in options.get(key, {}):
                yield from _under_unknown_keys(value, options[key]["options"])


def texts_in(value: Any) -> Iterator[str]:
    """Every text and number in `value`, however deep."""
    if isinstance(value, dict):
        yield from texts_in(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from texts_in(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
