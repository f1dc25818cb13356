"""After a run: is what it reported true, and did it leave nothing behind that misleads a visitor?"""

from __future__ import annotations

from .consent import options_of
from .gaps import Moment
from .places import NEXT_HOST, OLD_HOST, WILDCARD, Kind, label_of
from .story import Outage
from .visitor import Visitor

# A private authority and a backend that is not up yet are the user's to judge, where nothing worked before.
NOT_PROMISED = ("", "untrusted certificate", "status 502")


def check_claims(moment: Moment) -> None:
    call = moment.call
    if call.check:
        if writes := moment.estate.writes_since(moment.first):
            raise Outage("check mode wrote", str(writes[0]))
        return
    if not (options_of(call).get("slot", "omitted") or "").strip() and moment.estate.writes_since(moment.first):
        raise Outage("a blank slot was taken for production", str(moment.estate.writes_since(moment.first)[0]))
    if moment.result.get("reason") == "internal_error":
        raise Outage("internal error", moment.result["msg"])
    if call.tool == "key_vault_access" and not moment.result["failed"]:
        _check_revoked(moment)
    if call.is_role and call.place and moment.consent.place:
        _check_live(moment)
        _check_no_stale_pin(moment)
    if moment.consent.place and moment.consent.place.kind is Kind.GATEWAY:
        _check_plain_http(moment)


def _check_revoked(moment: Moment) -> None:
    options = options_of(moment.call)
    named = options.get("secret_names") or ()
    asked = {access for access in moment.consent.revoked if not named or access[2] in named}
    if left := asked & moment.estate.readers():
        raise Outage("revoked, but still readable", str(sorted(left)))


def _check_live(moment: Moment) -> None:
    """With `dns_check: false` the user answers for DNS, so the name is visited at the front end itself."""
    options, place, visitor = options_of(moment.call), moment.consent.place, Visitor(moment.estate)
    if place.kind is Kind.GATEWAY and (moment.estate.has_private_site() or "'inside'" in str(options)):
        return
    live = {entry["name"] for entry in moment.result.get("domains", ()) if entry["status"] == "live"}
    for name in live | set(moment.result.get("serving", ())):
        address = place.address if options.get("dns_check") is False else ""
        answer = visitor.visit(name.replace("*", "any"), address)
        if answer.fault not in NOT_PROMISED:
            raise Outage("reported live, but down", f"{name}: {answer.fault}")
        if name in live and answer.address != place.address:
            raise Outage("reported live, but elsewhere", f"{name} leads to {answer.address}")


def _check_no_stale_pin(moment: Moment) -> None:
    """A name that only the wildcard answered for is back with it once it is removed, wherever that leads by now."""
    estate = moment.estate
    if (
        moment.result["failed"]
        or estate.setting.dns not in ("azure", "gcp")
        or estate.dns.addresses(WILDCARD) != [NEXT_HOST]
    ):
        return
    owners = {line.split()[0] for line in estate.setting.records}
    for name in moment.result.get("removed", ()):
        is_plain = not owners & {label_of(name), label_of(name).partition(".")[2]} and not estate.dns.cname(name)
        if is_plain and estate.dns.addresses(name) == [OLD_HOST]:
            raise Outage("a pin outlived its wildcard", name)


def _check_plain_http(moment: Moment) -> None:
    """For each site that the gateway has taken up."""
    visitor, address = Visitor(moment.estate), moment.consent.place.address
    for name in {host.replace("*", "any") for hosts in moment.estate.sites().values() for host in hosts}:
        if ".https" in visitor.visit(name, address).body and (server := visitor.plain_http_server(name)):
            raise Outage("plain HTTP reaches another site", f"{name} reaches {server}")
