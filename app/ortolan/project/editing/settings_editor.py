"""What a person can set for recordings and for the project. Each call is one undoable edit."""

from collections.abc import Iterable, Mapping
from functools import partial

from ortolan.core.edits import PROJECT, Place, Setting, Value
from ortolan.core.errors import OrtolanError
from ortolan.dsp.segmentation import Segmentation
from ortolan.project.editing.draft import Draft, drafting
from ortolan.project.overlay import cut_afresh
from ortolan.project.project import Project
from ortolan.project.settings import (
    AUDIO_CHANGED,
    CHANNEL,
    CHECKED,
    CUTOFF,
    EXCLUDED,
    INDIVIDUALS_DEPTH,
    NOTE,
    SEGMENTATION,
    TAGS,
)

LONGEST_NAME = 200


def check_name(name: str, noun: str) -> str:
    if not 0 < len(name := name.strip()) <= LONGEST_NAME or not name.isprintable():
        raise OrtolanError(f"The name of a {noun} must be one line of 1 to {LONGEST_NAME} characters.")
    return name


class SettingsEditor:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.drafting = partial(drafting, project)

    def set_tags(self, recordings: Iterable[int], name: str, value: str) -> None:
        """A blank value takes the tag away."""
        self.set_many_tags({recording: {name: value} for recording in recordings}, f"Tag {name}")

    def set_many_tags(self, tags: Mapping[int, Mapping[str, str]], title: str = "Set tags") -> None:
        with self.drafting(title) as draft:
            for recording, given in tags.items():
                new = {check_name(name, "tag"): value.strip() for name, value in given.items()}
                draft.set(
                    TAGS, {key: text for key, text in {**draft.get(TAGS, recording), **new}.items() if text}, recording
                )

    def set_cutoff(self, confidence: float) -> None:
        """Proposals with less confidence become marks within song, and are left out elsewhere. 0 shows all."""
        if not 0 <= confidence <= 1:
            raise OrtolanError(f"The cut-off is a confidence from 0 to 1, not {confidence:g}.")
        self._set("Set the cut-off", CUTOFF, float(confidence), [PROJECT])

    def reopen(self, recording: int) -> None:
        self._set("Reopen", CHECKED, (), [recording])

    def set_note(self, recording: int, note: str) -> None:
        self._set("Note", NOTE, note, [recording])

    def set_excluded(self, recordings: Iterable[int], excluded: bool) -> None:
        self._set("Exclude" if excluded else "Include", EXCLUDED, excluded, recordings)

    def vouch_for_labels(self, recording: int) -> None:
        """Say that the labels still fit audio that has changed."""
        self._set("Keep labels", AUDIO_CHANGED, False, [recording])

    def set_channel(self, channel: int, recording: int | None = None) -> None:
        """Counted from 0, for one recording or else all."""
        if channel < 0:
            raise OrtolanError("There is no channel before the first.")
        with self.drafting("Channel") as draft:
            self._set_for(draft, CHANNEL, channel, recording)

    def set_individuals(self, subfolders: bool, under: str = "") -> None:
        """Whether the sub-folders of `under`, which is blank or ends in a slash, are individuals."""
        self._set("Individuals", INDIVIDUALS_DEPTH, under.count("/") + 1 if subfolders else 0, [PROJECT])

    def set_segmentation(self, settings: Segmentation, recording: int | None = None) -> None:
        """Cut one recording afresh, or else all. Decisions and checked spans stay as they are."""
        with self.drafting("Segment") as draft:
            self._set_for(draft, SEGMENTATION, settings, recording)
            for id_ in self._project.with_syllables() if recording is None else [recording]:
                described = self._project.recording(id_)
                if not described.done:
                    stored = self._project.stored(id_)
                    draft.remove(id_, stored.where(cut_afresh(stored, described.checked)))

    def _set(self, title: str, key: Setting[Value], value: Value, scopes: Iterable[int]) -> None:
        with self.drafting(title) as draft:
            for scope in scopes:
                draft.set(key, value, scope)
                draft.place = None if scope == PROJECT else Place(scope, (0.0, 0.0))

    def _set_for(self, draft: Draft, key: Setting[Value | None], value: Value, recording: int | None) -> None:
        draft.set(key, value, recording or PROJECT)
        if recording is None:
            for described in self._project.recordings():
                if self._project.setting(key, described.id) is not None:
                    draft.set(key, None, described.id)
        else:
            draft.place = Place(recording, (0.0, 0.0))
