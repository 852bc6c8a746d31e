"""Which annotation files can be imported unasked, and what to tell or ask about the others."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace as with_fields
from enum import StrEnum
from typing import NamedTuple

from ortolan.core.spans import SHORT_RECORDING_S
from ortolan.core.syllables import State
from ortolan.io.importing.reading import AnnotationFile, Catalogue


class OfferReason(StrEnum):
    CHANGED = "has changed since Ortolan last read or wrote it"
    LABELLED = "has labels for a recording that already has some"
    SEVERAL = "is one of several annotation files for the same recording"
    UNCLEAR = "can be read in more than one way"
    DOUBTFUL = "was imported in the safer of two ways"


class Offer(NamedTuple):
    reading: AnnotationFile
    reason: OfferReason
    rivals: tuple[AnnotationFile, ...] = ()
    """For `OfferReason.SEVERAL`, the other files."""


def sort_out(
    fresh: list[AnnotationFile],
    only_format: str | None,
    take_all: bool,
    offers: list[Offer],
    settled: list[AnnotationFile],
) -> list[AnnotationFile]:
    """The readings that can be imported unasked. The others go to `offers`, or to `settled` if they lose."""
    by_layer: dict[tuple[str, str], list[AnnotationFile]] = defaultdict(list)
    for reading in fresh:
        for layer in reading.layers:
            by_layer[layer].append(reading)
    for layer, rivals in by_layer.items():
        rivals = [each for each in rivals if each.format == only_format] or rivals
        by_layer[layer] = _contenders(rivals, *layer) if len(rivals) > 1 else rivals
    clear = []
    for reading in fresh:
        won = [layer for layer in reading.layers if any(each is reading for each in by_layer[layer])]
        others = {rival.path: rival for layer in won for rival in by_layer[layer] if rival is not reading}
        if not won:
            settled.append(reading)
        elif others and not take_all:
            offers.append(Offer(reading, OfferReason.SEVERAL, tuple(others.values())))
        elif reading.is_unclear:
            offers.append(Offer(reading, OfferReason.UNCLEAR))
        elif len(won) == len(reading.layers) == len(reading.annotations) == 1:
            clear.append(reading)
        else:
            clear.append(with_fields(reading, annotations={key: reading.annotations[key] for key, _ in won}))
    return clear


def _contenders(rivals: list[AnnotationFile], recording: str, tier: str) -> list[AnnotationFile]:
    """What Ortolan wrote, unless from a project, yields to a lab's labelled file or to one with all its labels."""
    found = {each.path: each.annotations[recording] for each in rivals}
    rows = {path: (each.tiers[tier] if tier else each).syllables for path, each in found.items()}
    labels = {path: Counter(row.label for row in own if row.state is State.CONFIRMED) for path, own in rows.items()}
    kept = [each for each in rivals if each.origin or not each.own_export]
    if not any(labels[each.path] for each in kept):
        for each in sorted(rivals, key=lambda each: -labels[each.path].total()):
            if not any(labels[each.path] <= labels[other.path] for other in kept):
                kept.append(each)
    return kept


def remarks(reading: AnnotationFile, catalogue: Catalogue) -> Iterable[str]:
    if reading.unpaired and not reading.annotations:
        yield "belongs to no recording here, so it was not imported."
    elif reading.unpaired:
        first = next(iter(reading.unpaired))
        yield f"also names {len(reading.unpaired):,} recordings that are not here, such as {first}."
    unsaid = {path: each for path, each in reading.annotations.items() if each.checked is None}
    how = "Say otherwise in File > Import labels, or with --checked"
    if any(not each.syllables and not each.tiers for each in unsaid.values()):
        yield f"has no rows, so its recording does not count as checked. {how} empty-tables."
    long = (each for path, each in unsaid.items() if catalogue.recordings[path].duration_s > SHORT_RECORDING_S)
    if any(row.label for each in long for row in each.syllables):
        yield f"is for a long recording, so only the stretches around its labels count as checked. {how} throughout."
