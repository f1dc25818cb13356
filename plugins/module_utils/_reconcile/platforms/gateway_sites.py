"""Turns a gateway's site into a row of the list, and a row into a site. Pure."""

from __future__ import annotations

import hashlib
from collections.abc import Container

from ansible.module_utils.parsing.convert_bool import boolean

from ..._azure.arm import dig
from ..._azure.gateway import marks
from ..._azure.gateway.inventory import host_names_of
from ..._azure.gateway.model import FRONTENDS, LISTENERS, PATH_MAPS, POOLS, PROBES, RULES, SETTINGS, Gateway
from ..._azure.gateway.site_plan import frontends_of, public_frontends, redirects_by_default
from ..._names import sample_name, split_list
from ..._task import Json
from ..backend import Servers

_PLAIN_PROBE = {"path": "/", "interval": "30", "threshold": "3", "status_codes": "200-399"}
_PLAIN_TIMEOUT = 30


class Site:
    """One of our sites, as the gateway has it."""

    def __init__(self, gateway: Gateway, name: str) -> None:
        self._gateway, self._name = gateway, name
        self._settings = self._part(SETTINGS, marks.DEFAULT)

    @property
    def servers(self) -> Servers:
        entries = self._part(POOLS, marks.DEFAULT).get("backendAddresses") or ()
        addresses = sorted((entry.get("fqdn") or entry.get("ipAddress") or "").lower() for entry in entries)
        return Servers(tuple(addresses), self._settings.get("protocol", "").lower(), self._settings.get("port", 0))

    @property
    def backend_settings(self) -> Json:
        """The options of its backend, beyond the servers, that are not at their defaults."""
        timeout = self._settings.get("requestTimeout")
        settings = {
            "host_name": self._settings.get("hostName"),
            "override_path": self._settings.get("path"),
            "timeout": None if timeout == _PLAIN_TIMEOUT else timeout,
            "probe": self._probe(),
        }
        return {option: value for option, value in settings.items() if value}

    def backend_with(self, servers: Servers) -> Json:
        """Its backend as it is, but for the servers. A Host header that named the old server names the new one."""
        now, backend = self.servers, self.backend_settings
        if backend.get("host_name") in now.addresses:
            backend["host_name"] = servers.addresses[0]
        return backend | as_backend(now) | as_backend(servers)

    def beyond(self, template: Json) -> list[str]:
        """In what a new site, made from a row and `template`, would differ from it."""
        listener, given = self._part(LISTENERS, marks.HTTPS), template.get("backend") or {}
        has = {
            "its choice of frontend": set(frontends_of(self._gateway, self._name)) != self._frontends_for(template),
            "path routes": self._part(PATH_MAPS, marks.PATHS),
            "a redirect from HTTP": self._part(LISTENERS, marks.HTTP) and not self._would_redirect(template),
            "a firewall policy": listener.get("firewallPolicy"),
            "an SSL profile": listener.get("sslProfile"),
            "rewrite rules": self._part(RULES, marks.HTTPS).get("rewriteRuleSet"),
        }
        held = self.backend_settings
        for option in ("host_name", "override_path", "timeout", "probe"):
            has[f"its backend's {option}"] = _comparable(option, given) != _comparable(option, held)
        return [what for what, present in has.items() if present]

    def _would_redirect(self, template: Json) -> bool:
        if template.get("redirect_http") is not None:
            return bool(boolean(template["redirect_http"], strict=False))
        hosts = host_names_of(self._part(LISTENERS, marks.HTTPS))
        return redirects_by_default(self._gateway, self._name, frontends_of(self._gateway, self._name), hosts)

    def _frontends_for(self, template: Json) -> set[str]:
        """Where a new site would listen. So a private one would come back on the internet."""
        given = [name.lower() for name in split_list([template.get("frontend")])]
        every = (child["name"].lower() for child in self._gateway.children(FRONTENDS))
        return set(given or public_frontends(self._gateway) or every)

    def _probe(self) -> Json:
        held = self._part(PROBES, marks.DEFAULT)
        options = {
            **{option: held.get(option) for option in ("path", "interval", "timeout")},
            "threshold": held.get("unhealthyThreshold"),
            "status_codes": dig(held, "match", "statusCodes"),
        }
        hosts = host_names_of(self._part(LISTENERS, marks.HTTPS))
        usual_hosts = [self._settings["hostName"]] if self._settings.get("hostName") else map(sample_name, hosts)
        chosen = _without_defaults(options | {"host": None if held.get("host") in usual_hosts else held.get("host")})
        comes_by_itself = self._settings.get("protocol") == "Https" and not self._settings.get("hostName")
        return chosen or ({"path": "/"} if held and not comes_by_itself else {})

    def _part(self, collection: str, part: str) -> Json:
        return self._gateway.properties(collection, marks.child_name(self._name, part))


def _text(value: object) -> str:
    """The same for a number that is typed as text, and for a list in another order."""
    return " ".join(sorted(split_list(map(str, value)))) if isinstance(value, list) else str(value or "")


def _without_defaults(probe: Json) -> Json:
    """A probe's timeout is at most its interval."""
    interval = _text(probe.get("interval"))
    plain = _PLAIN_PROBE | {"timeout": interval if interval.isdigit() and int(interval) < 30 else "30"}
    return {option: value for option, value in probe.items() if value and _text(value) != plain.get(option)}


def _comparable(option: str, backend: Json) -> object:
    value = backend.get(option)
    if isinstance(value, dict):
        return {key: _text(each) for key, each in _without_defaults(value).items()}
    return _text(value or (_PLAIN_TIMEOUT if option == "timeout" else ""))


def as_backend(servers: Servers) -> Json:
    way = {"protocol": servers.protocol, "port": servers.port} if servers.protocol else {}
    return {"addresses": list(servers.addresses), **way}


def site_name(name: str, taken: Container[str]) -> str:
    """The host name itself, where that can be a new site's name."""
    if marks.SITE_NAME.fullmatch(name) and name not in taken:
        return name
    return f"{name.replace('*', 'any')[:31]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
