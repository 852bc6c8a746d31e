"""Giving a file's rows back their true states and labels, from all the evidence within reach."""

from collections.abc import Callable, Collection, Container, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ortolan.core import spans
from ortolan.core.spans import Span
from ortolan.core.syllables import Annotation, State, Syllable, columns_of, in_time_order, syllables_from
from ortolan.io.export.manifest import Exported
from ortolan.io.export.manifest_entries import ManifestEntry, Record, unpacked_table
from ortolan.io.formats.base import Format, SourceFile
from ortolan.io.formats.registry import FORMATS
from ortolan.io.importing.pairing import bare_stem
from ortolan.io.importing.states import EXACT, Rename, RowMatch, compare, match_bounds, uniform_renames

CHANGES, PERSON, PROGRAM = "changed_by", "person", "program"
"""The question that is asked where the evidence conflicts, and its answers."""
_FEWEST_TO_KNOW_AGAIN = 2


class FileEvidence(NamedTuple):
    """What the importing project knows, besides the manifests."""

    proposals: Callable[[str, str], Sequence[Syllable]] = lambda recording, tier: ()
    renames: Collection[Rename] = ()
    """Those that were made throughout other files."""


NO_EVIDENCE = FileEvidence()


class Lineage(NamedTuple):
    """The export that one recording's rows in one tier came from."""

    origin: str = ""
    unedited: frozenset[tuple[Span, str]] | None = frozenset()
    """The rows that no one has touched since, by bounds and label; None for all."""
    complete: bool = False
    """Whether all of its rows are known, so that each edit and deletion is."""
    ambiguous: bool = False
    """Whether another export fits as well, so that its editor may not have seen the rows that they replaced."""

    def is_unedited(self, row: Syllable) -> bool:
        return self.unedited is None or (row.span, row.label) in self.unedited


class _Candidate(NamedTuple):
    exported: Exported
    rows: list[Syllable]
    """The file's, with their true labels."""
    written: list[Syllable]
    score: int
    certain: bool
    ambiguous: bool = False
    rivals: Sequence["_Candidate"] = ()
    """Other exports with much the same rows."""


class Restorer:
    """For one file. `entries` are the exports that were made under its name, or the one with its content."""

    def __init__(
        self, source: SourceFile, format: Format, entries: Sequence[ManifestEntry], evidence: FileEvidence
    ) -> None:
        self._source, self._format, self._evidence = source, format, evidence
        self._by_name: dict[tuple[str, str], list[Exported]] = {}
        self._by_stem: dict[tuple[str, str], list[Exported]] = {}
        for each in (Exported(entry, record) for entry in entries for record in entry.records):
            self._by_name.setdefault((each.record.name, each.record.tier), []).append(each)
            self._by_stem.setdefault((bare_stem(each.record.name), each.record.tier), []).append(each)
        self._tiers = list(dict.fromkeys(tier for _, tier in self._by_name if tier))
        self._by_person = source.answers.get(CHANGES) == PERSON
        self.renames: set[Rename] = set()
        self.corrections: set[Rename] = set()

    def tiers(self, name: str) -> list[str]:
        """Those that an unchanged file holds, though they may have no rows."""
        return [tier for tier in self._tiers if self._source.unchanged and (name, tier) in self._by_name]

    def restore(
        self,
        annotation: Annotation,
        name: str,
        tier: str,
        recording: str,
        recorded: Sequence[Syllable] | None,
        vouched: Container[int],
    ) -> tuple[Annotation, Lineage | None]:
        """`recorded` is the file's own copy of its proposals, and `vouched` indexes the rows that say confirmed."""
        rows = list(annotation.syllables)
        if self._source.unchanged and (named := self._named(name, tier)):
            entry, record = named[0]
            rows = self._as_written(self._true_labels(in_time_order(rows), entry, record), record)
            lineage = Lineage(entry.origin, None, record.complete)
            return _with_record(annotation, rows, record, lineage), lineage
        best = self._best(rows, name, tier, recording, recorded)
        if best is None and recorded is None:
            return annotation, None
        entry, record = best.exported if best else (ManifestEntry(), Record(""))
        # The file's own record is the better evidence, but a manifest that agrees with it knows more.
        own = in_time_order(self._true_labels(recorded or (), entry, record))
        if best is None or (recorded is not None and not _agrees(own, best.written)):
            result = self._compare(best.rows if best else rows, own, vouched)
            return replace(annotation, syllables=tuple(result.rows)), None
        if recorded is None and not _same_confidences(best.rows, best.written):
            return replace(annotation, syllables=tuple(best.rows)), None
        if not best.certain:
            self._ask("Its rows are much like proposals that Ortolan made.")
            if self._by_person:
                return annotation, None
        result = self._compare(best.rows, best.written, vouched)
        if result.replaced or best.score == -1:
            checked = () if record.packed or result.replaced else None
            return replace(annotation, syllables=tuple(result.rows), checked=annotation.checked or checked), None
        ambiguous = self._explained_otherwise(result, best, vouched) or best.ambiguous
        if not best.certain:
            return replace(annotation, syllables=_without_rejections(result.rows), checked=()), None
        unedited = frozenset((each.span, each.label) for each in (*result.unedited, *record.rejected))
        lineage = Lineage(entry.origin, unedited, record.complete, ambiguous)
        return _with_record(annotation, result.rows, record, lineage), lineage

    def _explained_otherwise(self, result: RowMatch, best: _Candidate, vouched: Container[int]) -> bool:
        """What looks like an edit to one export may be left over from another. A guess of that one stays a guess."""
        count, unedited, found = len(best.rows), set(map(id, result.unedited)), False
        rows = enumerate(result.rows[:count])
        edits = [index for index, row in rows if row.state is State.CONFIRMED and id(row) not in unedited]
        for rival in best.rivals if (edits or result.rows[count:]) and not self._by_person else ():
            if (other := compare(rival.rows, rival.written, vouched)).replaced:
                continue
            stale = set(map(id, other.unedited))
            for index in edits:
                if other.rows[index].state is State.PROPOSED:
                    result.rows[index] = other.rows[index]
                    self._ask("Some of its rows differ from one export, but are proposals of another.")
                found |= other.rows[index].state is State.PROPOSED or id(other.rows[index]) in stale
            # Its editor may have worked on this one, and never seen the decision that their edit would replace.
            here, there = (match_bounds([each.rows[at] for at in edits], each.written) for each in (best, rival))
            found |= any(
                a and b and a.state is State.CONFIRMED and a.label != b.label for a, b in zip(here, there, strict=True)
            )
            found |= len(other.rows) < len(result.rows)
        return found

    def _as_written(self, rows: list[Syllable], record: Record) -> list[Syllable]:
        """Of an unchanged file. Mostly its rows say all, or all are proposals, and none need be searched for."""
        if not record.packed:
            return rows
        *_, confidences, unfamiliar = unpacked_table(self._source.path, record.packed).tolist()
        if not any(unfamiliar) and [row.confidence for row in rows if row.state is State.PROPOSED] == confidences:
            return rows
        if len(rows) == len(confidences) and min(confidences) >= 0:
            fields = columns_of(rows)
            fields.update(state=[State.PROPOSED] * len(rows), confidence=confidences, unfamiliar=map(bool, unfamiliar))
            return syllables_from(len(rows), **fields)
        return compare(rows, record.rows(self._source.path), by_person=True).rows[: len(rows)]

    def _compare(self, rows: list[Syllable], written: Sequence[Syllable], vouched: Container[int]) -> RowMatch:
        result = compare(rows, written, vouched, self._evidence.renames, self._by_person)
        self.renames |= result.renames
        self.corrections |= result.corrections
        if result.doubts:
            self._ask(f"Since it was written, {'; '.join(result.doubts)}.")
        return result

    def _ask(self, doubt: str) -> None:
        self._source.ask(CHANGES, f"{doubt} Was that a person's work, or a program's?", (PROGRAM, PERSON), PROGRAM)

    def _best(
        self, rows: list[Syllable], name: str, tier: str, recording: str, recorded: Sequence[Syllable] | None
    ) -> _Candidate | None:
        source, named = self._source, self._named(name, tier)
        found = [self._candidate(rows, each, same_name=True) for each in named]
        if rows and not any(each and each.score > len(rows) for each in found):
            alike = source.catalogue.manifests.alike(source.path, recording, rows)
            found += [self._candidate(rows, each, same_name=False) for each in alike if each.record.tier == tier]
        if not any(found) and recorded is None and rows and (own := self._evidence.proposals(recording, tier)):
            found = [self._candidate(rows, Exported(ManifestEntry(), Record(recording).with_rows(own)), False)]
        if not (candidates := sorted(filter(None, found), key=lambda each: -each.exported.entry.time)):
            return None
        if recorded:
            agreeing = [
                each
                for each in candidates
                if _agrees(in_time_order(self._true_labels(recorded, *each.exported)), each.written)
            ]
            candidates = agreeing or candidates
        top = max((each.score, each.certain) for each in candidates)
        newest, *others = [each for each in candidates if (each.score, each.certain) == top]
        rivals = [each for each in candidates if each is not newest and 3 * each.score > 2 * newest.score > 0]
        ambiguous = any(_content(each.written) != _content(newest.written) for each in others)
        return newest._replace(ambiguous=ambiguous, rivals=rivals)

    def _named(self, name: str, tier: str) -> list[Exported]:
        """Even if someone has since changed the folders in the names within the file."""
        if known := self._by_name.get((name, tier)) or self._by_name.get(("", tier)):
            return known
        return self._by_stem.get((bare_stem(name), tier), [])

    def _candidate(self, rows: list[Syllable], exported: Exported, same_name: bool) -> _Candidate | None:
        """Under another name, an export is known again only by most of its proposals."""
        entry, record = exported
        rows, written = self._true_labels(rows, entry, record), record.rows(self._source.path)
        renames = uniform_renames(rows, matches := match_bounds(rows, written))
        pairs = [(row, was) for row, was in zip(rows, matches, strict=True) if was]
        agreeing = sum(3 if row.label == was.label else (was.label, row.label) in renames for row, was in pairs)
        states = sum(row.state is was.state for row, was in pairs) if self._format.holds_states else 0
        # Bounds count most, then labels, states, and the rows that the file lacks.
        score = 5 * len(pairs) + agreeing + states - min(len(written) - len(pairs), len(pairs)) if pairs else -1
        if same_name:
            return _Candidate(exported, rows, written, score, True)
        proposals = [each for each in written if each.state is State.PROPOSED]
        exact = match_bounds(rows, proposals, fewest_places=3)
        needed = max(min(len(proposals), len(rows)) / 2, min(_FEWEST_TO_KNOW_AGAIN, len(proposals)), 1)
        if sum(was.state is State.PROPOSED for _, was in pairs) < needed:
            # A later export in which a person has confirmed those proposals, or one of segments, tells against them.
            wholly = 2 * len(pairs) > max(len(rows), len(written))
            return _Candidate(exported, rows, [], score, True)._replace(exported=_unknown(entry)) if wholly else None
        same_format = entry.format in FORMATS and FORMATS[entry.format].recognised_as == self._format.recognised_as
        # A person's own labels, to the nearest 10 ms, are roughly where a good model puts them too.
        closely = len(exact) - exact.count(None) >= needed
        return _Candidate(exported, rows, written, score, closely and same_format) if closely or same_format else None

    def _true_labels(self, rows: Sequence[Syllable], entry: ManifestEntry, record: Record) -> list[Syllable]:
        names, blanks = entry.names, record.blanks
        if self._source.names_restored:  # A `-` is then a type of that name, since the file's own blanks are blank.
            names, blanks = {}, {text: was for text, was in blanks.items() if text not in names.values()}
        if entry.format in FORMATS and FORMATS[entry.format].recognised_as != self._format.recognised_as:
            names, blanks = {}, {}
        return [_true_label(row, names, blanks) for row in rows] if names or blanks else list(rows)


def _unknown(entry: ManifestEntry) -> Exported:
    return Exported(entry._replace(origin=""), Record(""))


def _true_label(row: Syllable, names: Mapping[str, str], blanks: Mapping[str, str]) -> Syllable:
    if row.label in blanks:
        return row._replace(label="", state=State.UNLABELLED, placeholder=blanks[row.label])
    return row._replace(label=names[row.label]) if row.label in names else row


def _content(rows: Sequence[Syllable]) -> list[tuple[Span, str]]:
    return [(each.span, each.label) for each in rows]


def _agrees(recorded: Sequence[Syllable], written: Sequence[Syllable]) -> bool:
    pairs = zip(recorded, match_bounds(recorded, written), strict=True)
    return all(was and was.state is State.PROPOSED and was.label == each.label for each, was in pairs)


def _same_confidences(rows: Sequence[Syllable], written: Sequence[Syllable]) -> bool:
    """Editing a row leaves its confidence. Another model's output, even with the same bounds, has others."""
    known = {round(each.confidence, places) for each in written if each.confidence is not None for places in (2, 3, 4)}
    stated = [round(row.confidence, 4) in known for row in rows if row.confidence is not None]
    return 10 * sum(stated) >= 9 * len(stated)


def _without_rejections(rows: Sequence[Syllable]) -> tuple[Syllable, ...]:
    return tuple(row for row in rows if row.state is not State.REJECTED)


def _with_record(annotation: Annotation, rows: list[Syllable], record: Record, lineage: Lineage) -> Annotation:
    """Put back hand-set bounds, rejections and checked spans."""
    if record.pinned:
        drawn = [Syllable(onset_s, offset_s) for onset_s, offset_s in record.pinned]
        pairs = zip(rows, match_bounds(rows, drawn, EXACT), strict=True)
        rows = [row._replace(pinned=True) if was else row for row, was in pairs]
    rejected: Sequence[Syllable] = record.rejected
    if rejected:  # Drawing a syllable over a rejection lifts it.
        drawn_over = spans.union(
            row.span for row in rows if row.state is State.CONFIRMED and not lineage.is_unedited(row)
        )
        rejected = [row for row in rejected if not spans.contains(drawn_over, row.middle_s)]
    checked = record.checked if record.checked is not None else () if record.packed else annotation.checked
    return replace(annotation, syllables=(*rows, *rejected), checked=checked)
