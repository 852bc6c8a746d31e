"""What people say about recordings: their tags, when they were made, and their time expansion."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from ortolan.core.collector import collector_paused
from ortolan.core.edits import PROJECT, Setting
from ortolan.core.errors import OrtolanError
from ortolan.core.syllables import Band, OtherVersion, columns_of, syllables_from
from ortolan.io.audio.name_pattern import name_pattern
from ortolan.io.audio.time_zones import in_zone, parse_zone
from ortolan.project import settings
from ortolan.project.editing.draft import Draft, drafting
from ortolan.project.editing.editor import Editor
from ortolan.project.importing.subfolders import unexplained_subfolders
from ortolan.project.importing.tag_tables import read_tag_table
from ortolan.project.project import Project
from ortolan.project.recordings import Recording, describe

MOST_EXPANSION = 1000
_EARLIEST, _LATEST = datetime(1900, 1, 1), datetime(2200, 1, 1)


class Metadata:
    """Each change is one edit, which can be undone. The audio files are never changed."""

    def __init__(self, project: Project, editor: Editor) -> None:
        self._project, self._editor = project, editor

    def tags(self) -> dict[str, list[str]]:
        """Each tag in use, with its values."""
        found: dict[str, set[str]] = defaultdict(set)
        for one in self._project.recordings():
            for name, value in one.tags.items():
                found[name].add(value)
        return {name: sorted(found[name], key=natural_order) for name in sorted(found, key=natural_order)}

    def import_tags(self, path: Path | str) -> tuple[int, list[str]]:
        """From a table with a column of files, folders or days. Returns how many recordings it tags, and notes."""
        table = read_tag_table(path, self._project.folder, self._project.recordings())
        self._editor.set_many_tags(table.tags, f"Tags from {Path(path).name}")
        return len(table.tags), table.notes

    def set_folder_tags(self, names: Sequence[str]) -> None:
        """The tag that each level of sub-folders gives, from the top. A blank name passes over its level."""
        names = [name.strip() for name in names]
        self._set("Tags from folders", settings.FOLDER_TAGS, tuple(names) if any(names) else ())

    def set_name_pattern(self, text: str) -> int:
        """Take times and tags from names, also of later recordings. Returns how many fit. A blank turns it off."""
        fitting = len(self.fitting(text)) if text.strip() else 0
        self._set("Name pattern", settings.NAME_PATTERN, text.strip())
        return fitting

    def fitting(self, text: str) -> list[Recording]:
        """The recordings whose names fit a pattern, as they would be with it. Raises if none does."""
        pattern, recordings, project = name_pattern(text.strip()), self._project.recordings(), self._project

        def get(setting: Setting[Any], scope: int = PROJECT) -> Any:
            return text.strip() if setting is settings.NAME_PATTERN else project.setting(setting, scope)

        found = [describe(one.id, one.facts, get) for one in recordings if pattern.read(one.path, one.info.time)]
        if recordings and not found:
            raise OrtolanError(f"No recording’s name fits the pattern. The first is {recordings[0].path}.")
        return found

    def set_individual_tag(self, name: str) -> None:
        """The tag whose value is a recording's individual. At first it is `individual`."""
        if name and name != settings.INDIVIDUAL_TAG.default and name not in (known := self.tags()):
            raise OrtolanError(f"No recording has a tag {name!r}." + f" The tags are {', '.join(known)}." * bool(known))
        self._set("Individuals from a tag", settings.INDIVIDUAL_TAG, name)

    def unexplained_subfolders(self) -> list[str]:
        """The sub-folders to ask about: they do not look like days, and nobody has said what they are."""
        get, recordings = self._project.setting, self._project.recordings()
        if get(settings.SUBFOLDERS_ASKED) or get(settings.FOLDER_TAGS) or any(one.individual for one in recordings):
            return []
        return unexplained_subfolders([one.path for one in recordings])

    def explain_subfolders(self, individuals: bool) -> None:
        """Say that they are one bird, or `individuals` that share types."""
        with drafting(self._project, "Sub-folders are individuals" if individuals else "One bird") as draft:
            draft.set(settings.SUBFOLDERS_ASKED, True)
            draft.set(settings.INDIVIDUALS_DEPTH, int(individuals))

    def shift_clock(self, recordings: Iterable[int], by: timedelta) -> None:
        """Make their times later, or with a negative `by` earlier."""
        self._correct("Correct the clock", recordings, lambda _: by)

    def set_start(self, recordings: Iterable[int], start: datetime) -> None:
        """Give the true time of the earliest. The others move with it."""
        if times := {id_: self._project.recording(id_).info.time for id_ in recordings}:
            self.shift_clock(times, start.replace(tzinfo=None) - min(times.values()))

    def change_zone(self, recordings: Iterable[int], recorder: str, local: str) -> None:
        """From the zone of the recorder's clock to the bird's, such as `UTC` to `Europe/Warsaw` or `UTC+2`."""
        first, second = parse_zone(recorder), parse_zone(local)
        self._correct(
            "Change the time zone", recordings, lambda one: in_zone(one.info.time, first, second) - one.info.time
        )

    def reset_clock(self, recordings: Iterable[int]) -> None:
        """Go back to the times that the files give."""
        with drafting(self._project, "Reset the clock") as draft:
            for id_ in recordings:
                draft.set(settings.CLOCK_SHIFT, 0.0, id_)

    @collector_paused()
    def set_expansion(self, factor: float, recordings: Iterable[int] | None = None) -> None:
        """How many times slower than life they play. Labels stay on their sounds, so their times change.

        Without `recordings`, it is for all that do not state their own, and for later ones too.
        """
        if not 1 / MOST_EXPANSION <= factor <= MOST_EXPANSION:
            raise OrtolanError(f"Time expansion is from {1 / MOST_EXPANSION:g} to {MOST_EXPANSION}, not {factor:g}.")
        with drafting(self._project, "Set time expansion") as draft:
            ids = [one.id for one in self._project.recordings(gone=True)] if recordings is None else set(recordings)
            if recordings is None:
                draft.set(settings.EXPANSION, None if factor == 1 else float(factor))
            for before in map(self._project.recording, ids):
                draft.set(settings.EXPANSION, None if recordings is None else float(factor), before.id)
                after = describe(before.id, before.facts, draft.get)
                if after.info.rate_hz != before.info.rate_hz:
                    for scope in (PROJECT, before.id):  # It was chosen for other frequencies and durations.
                        draft.set(settings.AUTOMATIC_SEGMENTATION, None, scope)
                    for tier in self._project.tier_names():
                        with draft.on_tier(tier):
                            _rescale(draft, before, after)

    def _correct(self, title: str, recordings: Iterable[int], by: Callable[[Recording], timedelta]) -> None:
        with drafting(self._project, title) as draft:
            for one in map(self._project.recording, set(recordings)):
                if not _EARLIEST - one.info.time < (shift := by(one)) < _LATEST - one.info.time:
                    raise OrtolanError(f"That would date {one.path} before {_EARLIEST:%Y} or after {_LATEST:%Y}.")
                draft.set(settings.CLOCK_SHIFT, draft.get(settings.CLOCK_SHIFT, one.id) + shift.total_seconds(), one.id)

    def _set(self, title: str, setting: Setting[Any], value: Any) -> None:
        with drafting(self._project, title) as draft:
            draft.set(setting, value)


def natural_order(text: str) -> list[tuple[float, str]]:
    """A key that puts `day 9` before `day 10`."""
    return [
        (int(digits), "") if digits else (math.inf, rest)
        for digits, rest in re.findall(r"(\d{1,18})|(\D+)", text.casefold())
    ]


def _rescale(draft: Draft, before: Recording, after: Recording) -> None:
    id_, faster, end_s = before.id, after.info.rate_hz / before.info.rate_hz, before.info.duration_s

    def time(seconds: float) -> float:
        return after.info.duration_s if seconds == end_s else seconds / faster

    def band(band_hz: Band | None) -> Band | None:
        return band_hz and (band_hz[0] and band_hz[0] * faster, band_hz[1] and band_hz[1] * faster)

    def moved(each: OtherVersion) -> OtherVersion:
        return each._replace(onset_s=time(each.onset_s), offset_s=time(each.offset_s), band_hz=band(each.band_hz))

    fields = columns_of(old := draft.project.stored(id_)[:])
    fields.update(onset_s=map(time, fields["onset_s"]), offset_s=map(time, fields["offset_s"]))
    fields.update(band_hz=map(band, fields["band_hz"]))
    draft.replace_all(id_, old, syllables_from(len(old), **fields))
    for kind in (settings.CHECKED, settings.REVIEWED, settings.PAUSES):
        draft.set(kind, tuple((time(start), time(stop)) for start, stop in draft.get(kind, id_)), id_)
    draft.set(settings.OTHER_VERSIONS, tuple(map(moved, draft.get(settings.OTHER_VERSIONS, id_))), id_)
