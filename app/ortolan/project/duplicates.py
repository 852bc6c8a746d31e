"""Recordings that hold the same audio. One of them counts, and the others are its copies."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import replace

from ortolan.project.recordings import Recording


class Duplicates:
    def __init__(self) -> None:
        self._groups: dict[Hashable, dict[int, tuple[object, ...]]] = defaultdict(dict)
        """Each member with its rank. The least counts."""
        self._keys: dict[int, tuple[Hashable, ...]] = {}
        self._first: dict[Hashable, int] = {}

    def marked(self, changed: Mapping[int, Recording], known: Mapping[int, Recording]) -> dict[int, Recording]:
        """The `changed` recordings with their `copy_of`, and those of the `known` for which it changes with them."""
        outdated, contenders = dict(changed), defaultdict[Hashable, list[int]](list)
        weakened: set[Hashable] = set()
        for id_, one in changed.items():
            keys, rank = _keys(one), _rank(one)
            for key in self._keys.get(id_, ()):
                before = self._groups[key].pop(id_)
                if self._first[key] == id_ and (key not in keys or rank > before):
                    weakened.add(key)
            self._keys[id_] = keys
            for key in keys:
                self._groups[key][id_] = rank
                contenders[key].append(id_)
        for key in weakened | contenders.keys():
            group, was = self._groups[key], self._first.pop(key, None)
            # A group can hold thousands, so all are compared only if the one that counted has lost ground.
            rivals = group if was is None or key in weakened else [was, *contenders[key]]
            if rivals:
                self._first[key] = min(rivals, key=group.__getitem__)
                if self._first[key] != was:
                    outdated.update({id_: known[id_] for id_ in group if id_ not in outdated})
        for id_, one in outdated.items():
            original = next((self._first[key] for key in self._keys[id_] if self._first[key] != id_), None)
            if original != one.copy_of:
                outdated[id_] = replace(one, copy_of=original)
        return outdated


def _keys(one: Recording) -> tuple[Hashable, ...]:
    """The same bytes, or the same name and length in another format. Another channel or bird is other song."""
    if one.excluded:
        return ()
    converted = one.facts.conversion_key, one.channel
    same_bytes = one.facts.fingerprint, one.facts.checksum, one.channel, one.individual
    return (same_bytes, converted) if one.facts.checksum else (converted,)


def _rank(one: Recording) -> tuple[object, ...]:
    """The most checked counts, so that nobody's work is left out; then one that is there, and not "x copy"."""
    return -round(one.checked_s, 3), bool(one.problem), len(one.path), one.path
