"""For a gateway that was found Failed: what a run that ended before its undo may have left on it."""

from __future__ import annotations

from collections.abc import Sequence

from ..._https.visit import Shown, Silence
from ..._names import covers, sample_name
from . import marks
from .edits import Edit, difference, drop_unused, ensure
from .inventory import Listener, default_listener, listener_for, listeners_at
from .model import CERTIFICATES, LISTENERS, Gateway
from .options import Site
from .plan import Unreadable, blame, secret_of
from .proof import UNLISTED_NAME
from .site_plan import plan_absent, site_listeners
from .visitor import Question, Visitor


def edits_to_take_back(visitor: Visitor, gateway: Gateway, sites: Sequence[Site], blamed: Unreadable) -> list[Edit]:
    """The edits that gave listed sites a secret which the gateway never took up.

    A site that once served shows its certificate still, or else its listener is disabled and refuses the handshake.
    Only a name that the gateway has never taken up gets a certificate that does not cover it, and that site goes.
    Where a name gets a neighbour's certificate that does cover it, the site may have served with a copy of that one.
    So it stays, and shares the neighbour's until its own can be read.
    """
    held = site_listeners(gateway)
    suspects = {site.name: held[site.name] for site in sites if site.secret_id and site.name in held}
    if blamed:
        suspects = {site: one for site, one in suspects.items() if blame(blamed, secret_of(gateway, one.certificate))}
    healed = gateway
    for site, listener in suspects.items():
        answers = visitor.ask(gateway, [Question(host, listener) for host in listener.host_names])
        if all(_is_for_other_names(question.host, answer) for question, answer in answers.items()):
            healed = plan_absent([Site(site)], healed).goal
        elif blamed and (neighbour := _neighbour_showing(visitor, gateway, listener, list(answers.values()), blamed)):
            healed = _sharing(healed, site, listener, neighbour)
    return difference(healed, gateway)


def _is_for_other_names(host: str, answer: Shown | Silence) -> bool:
    return isinstance(answer, Shown) and not any(covers(name, sample_name(host)) for name in answer.names)


def _neighbour_showing(
    visitor: Visitor, gateway: Gateway, listener: Listener, answers: Sequence[Shown | Silence], blamed: Unreadable
) -> Listener | None:
    """The listener that would answer in this one's place, if its certificate is the one in all the `answers`."""
    beside = listeners_at(gateway, listener.frontend, listener.port)
    sound = [one for one in beside if one.priority and not blame(blamed, secret_of(gateway, one.certificate))]
    neighbour = listener_for(sound, listener.frontend, listener.port, listener.host_names[0]) or default_listener(sound)
    if neighbour is None:
        return None
    (theirs,) = visitor.ask(gateway, [Question((*neighbour.host_names, UNLISTED_NAME)[0], neighbour)]).values()
    thumbprints = {answer.thumbprint if isinstance(answer, Shown) else None for answer in (theirs, *answers)}
    return neighbour if len(thumbprints) == 1 and None not in thumbprints else None


def _sharing(gateway: Gateway, site: str, listener: Listener, neighbour: Listener) -> Gateway:
    shared = {"sslCertificate": gateway.link(CERTIFICATES, neighbour.certificate)}
    for name in marks.https_listeners(site):
        if gateway.child(LISTENERS, name):
            gateway = ensure(gateway, LISTENERS, name, shared)
    is_its_own = marks.site_of(listener.certificate) == site
    return drop_unused(gateway, [(CERTIFICATES, listener.certificate)] if is_its_own else [])[0]
