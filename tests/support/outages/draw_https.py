"""Draws the calls that change what a name serves."""

from __future__ import annotations

from random import Random

from .estate import PEMS, Estate
from .places import BACKENDS, DEAD_BACKEND, MOVABLE, NAMES, NEXT_HOST, WILDCARD, ZONE, Kind, Place, secret_url
from .story import Call, Json

_PREFIXES = {Kind.CONTAINER_APP: "containerapp", Kind.WEB_APP: "appservice"}
_MODULES = {
    Kind.GATEWAY: "appgateway_site",
    Kind.CLASSIC: "gcp_managed_cert_rotate",
    Kind.CERTIFICATE_MAP: "gcp_certmap",
}
ACME = {"vault": "certs", "email": "ops@example.com", "terms_agreed": True}
_SECRETS = ("own", "own", "own", "spare", "spare", "narrow", "wrong", "untrusted")


class HttpsCalls:
    def __init__(self, random: Random, estate: Estate, place: Place) -> None:
        self._random, self._estate, self._place = random, estate, place
        self._held = sorted(estate.held(place) & {*NAMES, WILDCARD})
        if place.kind is Kind.CLASSIC:
            self._held = [name for name in self._held if place.address in estate.dns.addresses(name)]
        self._others = [other for other in estate.places if other is not place]

    def draw(self) -> Call:
        weights = {self._add: 9, self._remove: 4, self._take: 4 * bool(self._givers())}
        if self._estate.setting.dns in ("azure", "gcp"):
            weights[self._records] = 2
        if self._estate.has_vault and self._estate.setting.dns != "external":
            weights[self._acme] = 3 if self._estate.has_issued() else 1.5
        if self._place.kind in _PREFIXES:
            weights |= {self._store_certificate: 4, self._managed_certificate: 1}
        if self._place.kind is Kind.GATEWAY:
            weights |= {self._change_site: 8 * bool(self._estate.sites()), self._gateway_certificate: 2}
        return self._random.choices(list(weights), list(weights.values()))[0]()

    def _chance(self, share: float) -> bool:
        return self._random.random() < share

    def _some_names(self, likely: list[str] | None = None) -> list[str]:
        """Names drawn blindly are seldom the interesting ones, so most come from `likely`."""
        if likely and self._chance(0.85):
            return self._random.sample(likely, min(len(likely), self._random.choice((1, 1, 2))))
        names = self._random.sample(NAMES, self._random.choice((1, 1, 2, 3)))
        if self._chance(0.15):  # an alias moves only together with its target
            names += [name for name in NAMES if self._estate.dns.cname(name) in names and name not in names]
        return [*names[1:], WILDCARD] if self._chance(0.08) else names

    def _call(self, options: Json, role_options: Json | None = None) -> Call:
        """By the role, or now and then by the module that takes the same options."""
        kind = self._place.kind
        if self._chance(0.8):
            return Call(
                kind.value, self._place.key, {**options, "dns": self._estate.setting.dns, **(role_options or {})}
            )
        if kind in _PREFIXES:
            options = {"state": self._random.choice(("present", "bound", "bound")), **options}
        return Call(_MODULES.get(kind) or f"{_PREFIXES[kind]}_custom_domain", self._place.key, options)

    def _listing(self, names: list[str]) -> Json:
        if self._place.kind is Kind.GATEWAY:
            groups = [names] if self._chance(0.3) else [[name] for name in names]
            return {"sites": [self._new_site(group) for group in groups]}
        options: Json = {"domains": names}
        if self._place.kind in _PREFIXES and self._chance(0.9 if WILDCARD in names else 0.3):
            options["certificate"] = self._random.choice(("own", "own", "own", "narrow", "fresh", "fresh"))
        return options

    def _add(self) -> Call:
        options = self._listing(self._some_names(self._held if self._chance(0.2) else None))
        takeover = self._random.choice((None, "after_certificate", "now", "now"))
        if self._may_use_acme():
            options = self._with_acme(options) | {"dns_takeover": takeover or "never"}
            return Call(self._place.kind.value, self._place.key, options | {"dns": self._estate.setting.dns})
        return self._call(options, {"dns_takeover": takeover} if takeover else {})

    def _may_use_acme(self) -> bool:
        is_azure = self._place.kind in (*_PREFIXES, Kind.GATEWAY)
        return is_azure and self._estate.setting.dns != "external" and self._chance(0.2)

    def _with_acme(self, options: Json) -> Json:
        if "sites" in options:
            for site in options["sites"]:
                del site["key_vault_secret_id"]
            return options | {"acme": ACME}
        asked = {"certificates": [{"domains": options["domains"][:1]}]} if self._chance(0.6) else {}
        return {"domains": options["domains"], "acme": ACME | asked}

    def _givers(self) -> list[Place]:
        return [other for other in self._others if other.kind in MOVABLE and self._place.kind in MOVABLE]

    def _take(self) -> Call:
        giver = self._random.choice(self._givers())
        options = self._listing(self._some_names(sorted(self._estate.held(giver) & {*NAMES, WILDCARD})))
        if self._may_use_acme():
            options = self._with_acme(options)
        by_name = giver.kind is self._place.kind is Kind.CONTAINER_APP
        options |= {"take_from": [giver.key if by_name else giver.id], "dns": self._estate.setting.dns}
        if self._chance(0.2):
            options["dns_takeover"] = self._random.choice(("after_certificate", "now"))
        return Call(self._place.kind.value, self._place.key, options)

    def _remove(self) -> Call:
        names = self._some_names(self._held)
        if self._place.kind is Kind.GATEWAY:
            site, hosts = self._random.choice(sorted(self._estate.sites().items()) or [(_site_name(names), names)])
            some = {"host_names": hosts[:1]} if self._chance(0.5) else {}
            return self._call({"sites": [{"name": site, **some}], "state": "absent"})
        if self._chance(0.35):
            return self._call({"domains": [*names, self._place.neighbour], "purge": True})
        return self._call({"domains": names, "state": "absent"})

    def _store_certificate(self) -> Call:
        options: Json = {"name": self._random.choice(("own", "own", "fresh"))}
        if self._chance(0.1):
            options["state"] = "absent"
        elif self._chance(0.7 if self._estate.has_issued() else 0.25):
            options["key_vault_secret_id"] = self._secret(_SECRETS[2:])
        else:
            options["pem"] = self._random.choice((*PEMS, "good", "untrusted"))
        return Call(f"{_PREFIXES[self._place.kind]}_certificate", self._place.key, options)

    def _acme(self) -> Call:
        names = self._some_names([*self._held, *NAMES[:2]])
        options = {**ACME, "certificates": [{"name": "issued", "domains": names}], "dns": self._estate.setting.dns}
        return Call("key_vault_acme", "", options | ({"state": "absent"} if self._chance(0.1) else {}))

    def _secret(self, choices: tuple[str, ...]) -> str:
        return secret_url("issued" if self._estate.has_issued() and self._chance(0.6) else self._random.choice(choices))

    def _managed_certificate(self) -> Call:
        options = {"domains": self._some_names(self._held), "state": self._random.choice(("present", "absent"))}
        return Call(f"{_PREFIXES[self._place.kind]}_managed_cert", self._place.key, options)

    def _backend(self) -> Json:
        return {"addresses": [DEAD_BACKEND if self._chance(0.2) else self._random.choice(BACKENDS)], "port": 80}

    def _new_site(self, names: list[str]) -> Json:
        secret = self._secret(_SECRETS)
        site = {
            "name": _site_name(names),
            "host_names": names,
            "key_vault_secret_id": secret,
            "backend": self._backend(),
        }
        return site | ({"frontend": "inside"} if self._chance(0.04) else {})

    def _change_site(self) -> Call:
        name, hosts = self._random.choice(sorted(self._estate.sites().items()))
        changes = (
            {"backend": self._backend()},
            {"backend": {"addresses": [DEAD_BACKEND], "port": 80}},
            {"key_vault_secret_id": self._secret((*_SECRETS[3:], "missing"))},
            {"host_names": list(dict.fromkeys([*hosts[: self._random.randint(0, 2)], *self._some_names()]))},
            {"paths": [{"name": "api", "paths": ["/api/*"], "backend": self._backend()}]},
        )
        return self._call({"sites": [{"name": name, "host_names": hosts, **self._random.choice(changes)}]})

    def _gateway_certificate(self) -> Call:
        """For a listener that someone else made."""
        listener = self._random.choice([name for name in self._estate.listeners() if name.endswith("-listener")])
        secret = self._secret((*_SECRETS[3:], "missing"))
        repointed = {"name": listener.replace("-listener", "-cert"), "key_vault_secret_id": secret}
        options = self._random.choice(
            (
                {"certificates": [repointed]},
                {"certificates": [repointed | {"name": "added", "listeners": [listener]}]},
                {"certificates": [{"name": repointed["name"]}], "state": "absent"},
            )
        )
        return Call("appgateway_kv_cert", self._place.key, options)

    def _records(self) -> Call:
        """Any address leads to a host that serves every name, so no record asks for an outage."""
        name = self._random.choice(NAMES)
        beneath = {"name": f"{self._random.choice(('_acme-challenge', 'note'))}.{name}", "type": "TXT", "value": "x"}
        addressed = self._random.choice((name, name, WILDCARD))
        alias = addressed != ZONE and self._chance(0.5)
        address = {
            "name": addressed,
            "type": "CNAME" if alias else "A",
            "value": "host.next.test" if alias else NEXT_HOST,
        }
        options = self._random.choice(
            (
                {"records": [beneath]},
                {"records": [beneath], "state": "absent"},
                {"records": [{"name": name, "type": "TXT", "value": "x"}]},
                {"records": [address], "overwrite": self._chance(0.7), "exclusive": True},
            )
        )
        return Call(f"{self._estate.setting.dns}_dns_records", "", options)


def _site_name(names: list[str]) -> str:
    return names[0].replace("*", "any")
