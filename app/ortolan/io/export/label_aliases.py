"""What is written for a label that a format reserves or cannot hold."""

import string
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count

from ortolan.core.errors import OrtolanError
from ortolan.core.syllables import Syllable
from ortolan.io.formats.base import Format, relabelled

_CHARACTERS = string.ascii_letters + string.digits[1:] + "!#$%&*+/:;<=>?@^_|~()[]{},.'\"`\\"


class LabelAliases:
    """One spelling for each label throughout an export, and never the same for two."""

    def __init__(self, format: Format, labels: Iterable[str], keys: Mapping[str, str]) -> None:
        self._format = format
        self._keys = keys
        self._written: dict[str, str] = {}
        self._taken: set[str] = set()
        self.names: dict[str, str] = {}
        """The true label behind each stand-in."""
        self._add(labels)

    def apply(self, rows: Sequence[Syllable]) -> tuple[Sequence[Syllable], dict[str, str]]:
        """The rows with their labels as written, and the mark behind each text that stands for "no label"."""
        labels = {row.label for row in rows}
        self._add(labels)
        marks = {row.placeholder for row in rows if not row.label} if "" in labels else set()
        used = {self._written[label] for label in labels if label}
        blanks = {mark: self._blank(mark, used) for mark in sorted(marks)}
        if any(blanks.values()) or used != labels - {""} or not used.isdisjoint(self.names):
            written = self._written
            rows = [relabelled(row, written[row.label] if row.label else blanks[row.placeholder]) for row in rows]
        return rows, {text: mark if mark == text else "" for mark, text in blanks.items() if text}

    def _blank(self, mark: str, used: set[str]) -> str:
        if mark and mark not in used and mark not in self.names and self._format.spell(mark) == mark:
            return mark
        text = self._format.blank
        while text in used or text in self.names:
            text += "-"
        return text

    def _add(self, labels: Iterable[str]) -> None:
        new = [label for label in labels if label and label not in self._written]
        # Labels that can stand as they are choose first, then those with a key.
        for label in sorted(
            new, key=lambda label: (self._format.spell(label) != label, label not in self._keys, label)
        ):
            text = next((text for text in self._spellings(label) if text not in self._taken), None)
            if text is None:
                raise OrtolanError(
                    f"{self._format.title} gives each type one character, and there are more than "
                    f"{len(_CHARACTERS)} types. Merge some, or export to another format."
                )
            self._written[label] = text
            self._taken.add(text)
            if text != label:
                self.names[text] = label

    def _spellings(self, label: str) -> Iterable[str]:
        nearest = self._format.spell(label)
        if not self._format.one_character:
            return chain([nearest], (f"{nearest}_{number}" for number in count(2)))
        wishes = [self._keys.get(label, ""), *label[:8], label[0].swapcase(), *_CHARACTERS]
        return [*([label] if nearest == label else []), *(wish for wish in wishes if wish in set(_CHARACTERS))]
