"""What a part of the sandbox cloud looks like. Every subclass found under `services/` is started."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

import msgspec
import trustme

from .web import Json, Request, Response, Route

S = TypeVar("S", bound="Service")


class Spec(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    """The base of every part of a scenario file."""


class ScenarioError(Exception):
    pass


@dataclass(frozen=True)
class Site:
    """What answers HTTPS for one name at one address, right now."""

    certificate: trustme.LeafCert
    respond: Callable[[Request], Response]


class Surroundings(Protocol):
    """What a service may ask of the World, which is built on top of the services and documents each of these."""

    directory: Path
    ca: trustme.CA
    time_scale: float
    delays: dict[str, float]
    switches: dict[str, bool]
    log: list[Json]
    faults: list[Any]  # of Fault, which is built on this module

    def service(self, kind: type[S]) -> S: ...

    def services(self, base: type[S]) -> list[S]: ...

    def load(self, scenario: Json) -> None: ...

    def state(self) -> Json: ...

    def entered(self) -> AbstractContextManager[None]: ...

    def now(self) -> float: ...

    def seconds(self, delay: str | float) -> float: ...

    def later(self, delay: str | float, event: Callable[[], None]) -> None: ...

    def site(self, name: str, via: str | None = None) -> Site | None: ...

    def issue(
        self, *names: str, days: float = 90, backdated: float = 0, authority: trustme.CA | None = None
    ) -> trustme.LeafCert: ...


class Service:
    section: ClassVar[str] = ""  # its key in a scenario and in the state
    spec: ClassVar[Any] = None  # the type of that section
    delays: ClassVar[dict[str, float]] = {}  # real seconds, by name; see World.later
    switches: ClassVar[dict[str, str]] = {}  # behaviour that the evidence leaves open; off unless set

    def __init__(self, world: Surroundings) -> None:
        self.world = world

    def load(self, spec: Any) -> None:
        """Add what a scenario's section describes. May be called again, to add more."""

    def answers(self, host: str) -> bool:
        """Whether this service's routes are reached at `host`."""
        return False

    def admit(self, request: Request) -> None:
        """Raise a Refusal for a request that must not reach a handler: no token, over quota."""

    def finish(self, request: Request, response: Response) -> None:
        """Add the headers that every answer of this API carries."""

    def site(self, address: str, name: str) -> Site | None:
        """What this service serves at an IP address for a TLS server name. None fails the handshake."""
        return None

    def environment(self) -> dict[str, str]:
        """The variables that a client needs, such as fake credentials."""
        return {}

    def state(self) -> Json:
        return {}

    def handlers(self) -> Iterator[tuple[Route, Callable[..., Response]]]:
        for name in dir(type(self)):
            for found in getattr(getattr(type(self), name), "routes", ()):
                yield found, getattr(self, name)


class Guard(Service):
    """Judges the rights of calls to other services, once those have admitted them."""

    def authorise(self, service: Service, request: Request) -> None:
        """Raise a Refusal for a call that the caller may not make."""

    def screen(self, service: Service, request: Request, response: Response) -> Response:
        """The answer, less what the caller may not see."""
        return response
