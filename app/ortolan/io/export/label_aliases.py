"""What is written for a label that a format reserves or cannot hold."""

import string
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count

from ortolan.core.errors import OrtolanError
from ortolan.core.syllables import Syllable
from ortolan.io.formats.base import Format
from ortolan.io.text import tidy

_CHARACTERS = string.ascii_letters + string.digits[1:] + "!#$%&*+/:;<=>?@^_|~()[]{},.'\"`\\"


class LabelAliases:
    """One spelling for each label throughout an export, and never the same for two."""

    def __init__(self, format: Format, labels: Iterable[str], keys: Mapping[str, str]) -> None:
        self._format = format
        self._keys = keys
        self._written: dict[str, str] = {}
        self._taken: set[str] = set()
        self.names: dict[str, str] = {}
        """The true label behind each alias."""
        self.add(labels)

    def apply(self, rows: Sequence[Syllable]) -> tuple[Sequence[Syllable], dict[str, str]]:
        """The rows with their labels as written, and the placeholder behind each text that stands for "no label"."""
        labels = {row.label for row in rows}
        self.add(labels)
        placeholders = {row.placeholder for row in rows if not row.label} if "" in labels else set()
        used = {self._written[label] for label in labels if label}
        blanks = {was: self._blank(was, used) for was in sorted(placeholders)}
        if any(blanks.values()) or used != labels - {""} or not used.isdisjoint(self.names):
            written = self._written
            rows = [row._replace(label=written[row.label] if row.label else blanks[row.placeholder]) for row in rows]
        return rows, {text: was if was == text else "" for was, text in blanks.items() if text}

    def _blank(self, was: str, used: set[str]) -> str:
        if was and was not in used and was not in self.names and self._nearest(was) == was:
            return was
        text = self._format.blank
        while text in used or text in self.names:
            text += "-"
        return text

    def add(self, labels: Iterable[str]) -> None:
        new = [label for label in labels if label and label not in self._written]
        # Labels that can stand as they are choose first, then those with a key.
        for label in sorted(new, key=lambda label: (self._nearest(label) != label, label not in self._keys, label)):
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

    def _nearest(self, label: str) -> str:
        """Readers tidy labels, so what is written must be tidy already."""
        spelled = self._format.spell(label)
        return spelled if self._format.one_character else self._format.spell(tidy(spelled) or "_")

    def _spellings(self, label: str) -> Iterable[str]:
        nearest = self._nearest(label)
        if not self._format.one_character:
            return chain([nearest], (f"{nearest}_{number}" for number in count(2)))
        choices = [self._keys.get(label, ""), *label[:8], label[0].swapcase(), *_CHARACTERS]
        return [*([label] if nearest == label else []), *(text for text in choices if text in set(_CHARACTERS))]
