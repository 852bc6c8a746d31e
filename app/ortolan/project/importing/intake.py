"""Annotation files that have been read, on their way into a project's tiers."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace as with_fields
from functools import cached_property
from pathlib import Path

from ortolan.core.edits import EditOrigin
from ortolan.core.errors import BadFile
from ortolan.core.syllables import Annotation, State
from ortolan.io.formats.registry import FORMATS
from ortolan.io.importing.reading import AnnotationFile, speaks_of_syllables
from ortolan.project.editing.draft import Draft
from ortolan.project.editing.tiers import tier_named
from ortolan.project.importing.merging import Incoming, Merged, Merger
from ortolan.project.importing.notmat_zero import ZERO, ZeroGuess, read_as_decided
from ortolan.project.project import Project
from ortolan.project.settings import EXTRAS, IMPORTED, ZERO_GUESSED_TYPE, ZERO_IS_TYPE


def relative_to(project: Project, file: Path) -> str | None:
    # By their text, since pathlib takes ten times as long, and an import asks several times for each file.
    top, text = str(project.folder).rstrip(os.sep) + os.sep, str(file)
    inside = os.path.normcase(text[: len(top)]) == os.path.normcase(top)
    return text[len(top) :].replace(os.sep, "/") if inside else None


class Intake:
    """`files` together decide what `0` means. The recordings for which nothing does are added to `zero_unsure`."""

    def __init__(
        self, project: Project, files: Sequence[AnnotationFile], zero_unsure: dict[int, Path] | None = None
    ) -> None:
        self._project, self.zero = project, ZeroGuess(files, project)
        self._zero_unsure = {} if zero_unsure is None else zero_unsure

    def preview(self, files: Sequence[AnnotationFile], replace: bool) -> Merged:
        """A recording at a time, so that the window's edits do not wait."""
        by_recording: dict[str, list[AnnotationFile]] = {}
        for file in files:
            for path, annotation in file.annotations.items():
                by_recording.setdefault(path, []).append(with_fields(file, annotations={path: annotation}))
        effects = []
        for own in by_recording.values():
            with self._project.changing():
                effects.append(self.put(Draft(self._project, "", EditOrigin.IMPORTED), own, replace))
        return Merged(*map(sum, zip(*effects, strict=True)))

    def put(self, draft: Draft, files: Sequence[AnnotationFile], replace: bool) -> Merged:
        merger = Merger(draft, replace)
        for file in files:
            inside = relative_to(self._project, file.path)
            draft.record = draft.record._replace(source=inside or str(file.path))
            for path, annotation in file.annotations.items():
                if (recording := self._project.recording_at(path)) is None:
                    raise BadFile(file.path, f"labels {path}, which has been renamed or moved since the file was read.")
                for tier, layer in self._layers(draft, file, recording.id, annotation):
                    lineage = file.lineages.get((path, tier))
                    if FORMATS[file.format].drawn_by_hand and not (lineage or file.own_export):
                        layer = _with_bounds_kept(layer)
                    incoming = Incoming(
                        layer, lineage, inside in self._known, file.holes.get(path, ()), file.has_states, file.disowned
                    )
                    with draft.on_tier(tier_named(draft, tier) if tier else self._project.tier):
                        merger.merge(recording.id, incoming)
                        draft.set(IMPORTED, True, recording.id)
        return merger.finish()

    @cached_property
    def _known(self) -> set[str]:
        return {each.path for each in self._project.store.known_files()}

    def _layers(
        self, draft: Draft, file: AnnotationFile, recording: int, annotation: Annotation
    ) -> Iterator[tuple[str, Annotation]]:
        if speaks_of_syllables(annotation):
            if file.format == "notmat" and any(row.label == ZERO for row in annotation.syllables):
                annotation = read_as_decided(file, annotation, self._zero_is_type(draft, file, recording))
            yield "", annotation
        elif annotation.extras:
            draft.set(EXTRAS, {**draft.get(EXTRAS, recording), **annotation.extras}, recording)
        yield from annotation.tiers.items()

    def _zero_is_type(self, draft: Draft, file: AnnotationFile, recording: int) -> bool:
        """A `0` that the recording already has as a label stays one."""
        project = self._project
        if project.store.events.has_label(project.layer(recording), ZERO):
            return True
        if (said := project.setting(ZERO_IS_TYPE)) is not None:
            return said
        if (guess := self.zero.is_type(file.path)) is None:
            self._zero_unsure[recording] = file.path
        elif guess:
            draft.set(ZERO_GUESSED_TYPE, True)
        return bool(guess)


def _with_bounds_kept(annotation: Annotation) -> Annotation:
    """A mark is the model's, whatever the format."""
    rows = (
        each._replace(pinned=True) if each.state is State.UNLABELLED and not each.marked else each
        for each in annotation.syllables
    )
    return with_fields(annotation, syllables=tuple(rows))
