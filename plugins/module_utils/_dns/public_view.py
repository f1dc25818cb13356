"""The part of a zone that public DNS shows."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from .._names import parents
from .._wait import in_parallel
from .pin_marks import link_target, node_of, wildcard_over
from .pins import is_host, wildcards_above
from .records import ADDRESS_TYPES, Record
from .resolver import DnsError, Resolver
from .zone_plan import RecordSet

_Values = dict[str, tuple[str, ...]]  # by type

_HOST_TYPES = ("A", "AAAA")
_WILDCARD_TYPES = ("A", "AAAA", "MX", "TXT", "CAA")  # all that a pin may have to copy


class PublicView:
    """A zone can't be listed from outside, so this asks about the names at stake and about the wildcards over them."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._seen: dict[str, _Values] = {}
        self._inherits: dict[str, bool] = {}  # for each node under a wildcard: whether the wildcard answers for it
        self._existing: set[str] = set()
        self.failed: set[str] = set()  # the names that DNS gave no usable answer for

    def look_at(self, names: Iterable[str]) -> None:
        new = list(set(names) - self._seen.keys())
        self._seen.update(zip(new, in_parallel(self._answer, new), strict=True))

    def look_for_mail(self, names: Iterable[str]) -> None:
        """Add the MX records that these names have of their own. They must have been looked at, and placed."""
        hosts = [name for name in names if is_host(name) and self._may_exist(name)]
        for name, found in zip(hosts, in_parallel(lambda name: self._ask(name, ["MX"]), hosts), strict=True):
            self._seen[name] |= found
        self._find_existing()

    def place(self, names: Iterable[str]) -> None:
        """Find out which of these names, and of those above them, exist."""
        nodes = {node for name in names for node in parents(node_of(name))[:-2] if is_host(node)}
        self.look_at(map(wildcard_over, nodes))
        covered = [node for node in nodes - self._inherits.keys() if self._seen[wildcard_over(node)]]
        self._inherits.update(zip(covered, in_parallel(self._is_inherited, covered), strict=True))
        # A link shows that a node is pinned, and the plan must see both of its pins, or it would ask for one again.
        linked = [node for node in covered if self._has_link(node) or self._has_link(f"*.{node}")]
        self.look_at(name for node in linked for name in (node, f"*.{node}"))
        self._find_existing()

    def likely_aliases(self, moving: Collection[str]) -> set[str]:
        """The names that most often lead to those of `moving` by a CNAME, and those themselves."""
        hosts = [name for name in moving if not name.startswith("*.") and self._exists(name)]
        return {*moving, *(f"{label}.{name}" for name in hosts for label in ("www", "*"))}

    def follow(self, moving: Collection[str], names: Iterable[str]) -> None:
        """Look at the CNAME chains, from any of `names`, that pass a name of `moving` or lie under a wildcard of it."""

        def at_stake(hop: str) -> bool:
            return any(name in moving for name in (hop, *wildcards_above(hop)))

        hops = {hop for chain in in_parallel(self._chain, names) if any(map(at_stake, chain)) for hop in chain}
        self.look_at(hops)
        self.place(hops)

    def addresses(self, name: str) -> set[Record]:
        """The address records that a name which was looked at answers with."""
        held = self._seen[name]
        return {Record(name, kind, value) for kind in ADDRESS_TYPES for value in held.get(kind, ())}

    def has_pin_beneath(self, node: str) -> bool:
        beneath = f"*.{node}"
        return node in self._inherits and (self._has_link(beneath) or self._is_like_wildcard(beneath))

    def sets(self) -> list[RecordSet]:
        """The sets seen, and one made-up set beneath each node that is known only to exist."""
        sets = [RecordSet(f"_.{node}", "TXT", ("exists",), {}) for node in self._inherits if self._exists(node)]
        for name, held in self._seen.items():
            if self._exists(name):
                sets += [RecordSet(name, kind, values, {}) for kind, values in held.items()]
        return sets

    def _find_existing(self) -> None:
        answering = {node_of(name) for name, held in self._seen.items() if held and is_host(name)}
        own = [node for node in {*answering, *self._inherits} if self._may_exist(node)]
        self._existing = {parent for node in own for parent in parents(node)}

    def _exists(self, name: str) -> bool:
        return node_of(name) in self._existing

    def _may_exist(self, name: str) -> bool:
        return not self._inherits.get(node_of(name))

    def _is_inherited(self, node: str) -> bool:
        """Once a node exists, the names beneath it lose the wildcard's answer, even if its own is the same."""
        return self._is_like_wildcard(node) and self._is_like_wildcard(f"*.{node}")

    def _is_like_wildcard(self, name: str) -> bool:
        """By one type, which takes one query."""
        kind, values = next(iter(self._seen[wildcard_over(name)].items()))
        return self._ask(name, [kind]).get(kind) == values

    def _has_link(self, name: str) -> bool:
        return not self._inherits[node_of(name)] and self._ask(name, []) == {"CNAME": (link_target(name),)}

    def _answer(self, name: str) -> _Values:
        return self._ask(name, _WILDCARD_TYPES if name.startswith("*.") else _HOST_TYPES)

    def _ask(self, name: str, kinds: Iterable[str]) -> _Values:
        """The name's CNAME, or else its values of these types."""
        try:
            if target := self._resolver.cname(name):
                return {"CNAME": (target,)}
            found = {kind: tuple(self._resolver.values(name, kind)) for kind in kinds}
        except DnsError:
            self.failed.add(name)
            return {}
        return {kind: values for kind, values in found.items() if values}

    def _chain(self, name: str) -> list[str]:
        try:
            return self._resolver.chain(name)
        except DnsError:
            self.failed.add(name)
            return [name]
