"""What the engine asks of a front end that names are taken from."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence

from .._dns.records import Record
from .._problems import Problem
from .places import Place


class Source(ABC):
    """An entry of take_from. Its constructor reads the resource and never writes."""

    place: Place  # with all its parts
    aliases: Sequence[str] = ()  # the host names that the cloud gave it
    is_public = True
    shares_addresses = True  # with other front ends, so only the name tells which of them a visitor gets

    @abstractmethod
    def addresses(self, name: str) -> Collection[str]:
        """Where it answers for the name."""

    @abstractmethod
    def holds(self, name: str) -> bool:
        """Whether the name is on it, or left something there that is still to be deleted."""

    @abstractmethod
    def serves(self, name: str) -> bool:
        """Whether a visitor who comes there gets the site."""

    def must_keep(self, name: str) -> str:
        """Why this collection may not take the name off it, as a sentence, or empty."""
        return ""

    @abstractmethod
    def release_time(self, name: str) -> float:
        """The time in the name's mark, or 0."""

    @abstractmethod
    def mark(self, times: Mapping[str, float]) -> None:
        """Note in the cloud when it may let each name go. 0 takes a mark away."""

    def spent_records(self, name: str) -> Sequence[Record]:
        """The proofs that are of no use once it has let the name go."""
        return ()

    @abstractmethod
    def release(self, names: Sequence[str]) -> Mapping[str, Problem]:
        """Take the names off, with their marks and whatever only they needed. Returns those that it keeps."""
