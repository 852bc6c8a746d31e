"""Taking all the work of another project file into this one: a copy of it, or a project in one of its folders."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ortolan.core.edits import SYLLABLES, Setting
from ortolan.core.errors import BadFile
from ortolan.core.wording import counted
from ortolan.project import settings
from ortolan.project.editing.draft import Draft
from ortolan.project.editing.repertoire import rename_events
from ortolan.project.editing.tiers import find_tier, tier_named
from ortolan.project.importing.event_merge import EventMerge, known_lineage, later_of
from ortolan.project.project import Project
from ortolan.project.settings import AuditPlan
from ortolan.project.storage.models import ModelRecord, present_names
from ortolan.project.storage.store import Store

_OF_THE_PROJECT: tuple[Setting[Any], ...] = (
    *(settings.ZERO_SEEN, settings.ZERO_IS_TYPE, settings.ZERO_GUESSED_TYPE, settings.RAW_LAYOUT),
    *(settings.SONG_GAP, settings.FEEDBACK_MS, settings.NAME_PATTERN),
)
_OF_A_TIER: tuple[Setting[Any], ...] = settings.METHOD, settings.OPTIONS, settings.CUTOFF, settings.MEASURE_CHOICES
_FOR_EACH_RECORDING: tuple[Setting[Any], ...] = (
    settings.CHANNEL,
    settings.EXPANSION,
    settings.SEGMENTATION,
    settings.AUTOMATIC_SEGMENTATION,
)
"""Of an inner project, these go to each of its recordings."""


class MergeResult(NamedTuple):
    taken: int = 0
    """Decisions that the project lacked."""
    differences: int = 0
    """Sounds that both sides decided differently. They wait in Review."""
    changed: bool = False
    """Whether anything was new, notes and settings included."""

    @property
    def sentence(self) -> str:
        if not self.changed:
            return "It held nothing new."
        waiting = f" {counted(self.differences, 'difference')} can be settled in Review." if self.differences else ""
        return f"It added {counted(self.taken, 'decision')}.{waiting}"


class ProjectMerge:
    """Use it within `project.changing()`. `prefix` is the folder of an inner project, and `individual` its bird."""

    def __init__(self, project: Project, other: Project, prefix: str = "", individual: str = "") -> None:
        self._project, self._other, self._prefix, self._individual = (
            project.on_tier(SYLLABLES),
            other,
            prefix,
            individual,
        )
        self._related = bool(known_lineage(project).keys() & known_lineage(other))
        self._source = prefix + other.store.path.name
        self.ids: dict[int, int] = {}
        """Our id for each of their recordings."""

    def apply(self, undoable: bool) -> MergeResult:
        self._pair_recordings(add=True)
        self._check_time_scales()
        renamed = self._take_renames(undoable)
        draft, result = self._draft()
        lineage = later_of(dict(draft.get(settings.MERGED_LINEAGE)), known_lineage(self._other))
        known = {each.path for each in self._project.store.known_files()}
        files = (each._replace(path=self._prefix + each.path) for each in self._other.store.known_files())
        if result.changed or renamed or not undoable:
            draft.set(settings.MERGED_LINEAGE, lineage)
            for record in self._other.store.edit_records().values():  # So that a later merge knows them as seen.
                draft.record_id(record)
            self._project.apply(draft.edit(), undoable, [each for each in files if each.path not in known])
        return result._replace(changed=result.changed or renamed)

    def has_decisions(self) -> bool:
        """Whether merging would bring in any. It changes nothing."""
        self._pair_recordings(add=False)
        unpaired = any(self._other.has_work(one.id) for one in self._other.recordings() if one.id not in self.ids)
        draft, result = self._draft()
        decided = any(key.setting in (settings.CHECKED, settings.NOTE, settings.TAGS) for key in draft.edit().settings)
        return unpaired or decided or bool(result.taken or result.differences)

    def individual_of(self, theirs: str) -> str:
        return "/".join(filter(None, (self._individual, theirs)))

    def our_tier(self, tier: int) -> int | None:
        return SYLLABLES if tier == SYLLABLES else find_tier(self._project, self._other.tier_names()[tier])

    def our_audit(self, plan: AuditPlan, other: Project, ours: Project, model: int) -> AuditPlan:
        """With our recordings and names. It is stale unless `model` made our proposals as theirs made theirs."""
        then = ModelRecord(0, "", "", plan["types"], {}, 0, settings.renames(plan["renames"]), False)
        names = present_names(then, other.setting(settings.RENAMES))
        stamps = [
            [self.ids[id_], ours.recording(self.ids[id_]).stamp if other.recording(id_).stamp == stamp else ""]
            for id_, stamp in plan["stamps"]
            if id_ in self.ids
        ]
        return plan | {
            "model": model,
            "types": [names[name] for name in plan["types"]],
            "renames": [list(each) for each in ours.setting(settings.RENAMES)],
            "stamps": stamps,
            "stretches": [[self.ids[id_], *rest] for id_, *rest in plan["stretches"] if id_ in self.ids],
        }

    def _pair_recordings(self, add: bool) -> None:
        """By path, unless the same content is at one other path: either side may have moved its audio."""
        ours, theirs = self._project.recordings(gone=True), self._other.recordings()
        by_path = {one.path: one for one in ours}
        their_paths = {self._prefix + one.path for one in theirs}
        moved = {
            one.facts.fingerprint: one
            for one in ours
            if one.path not in their_paths and one.path.startswith(self._prefix)
        }
        for one in theirs:
            namesake = by_path.get(self._prefix + one.path)
            same = namesake and namesake.facts.fingerprint == one.facts.fingerprint
            if found := namesake if same else moved.pop(one.facts.fingerprint, namesake):
                self.ids[one.id] = found.id
        shares_audio = any(
            self._project.recording(id_).facts.fingerprint == self._other.recording(own).facts.fingerprint
            for own, id_ in self.ids.items()
        )
        if add and not (self._prefix or self._related or shares_audio):
            raise BadFile(
                self._other.store.path, "is a project of other recordings, so it cannot be merged into this one."
            )
        if add:
            new = {
                one.id: self._project.store.new_id()
                for one in theirs
                if one.id not in self.ids and (self._prefix or self._other.has_work(one.id))
            }
            facts = self._other.store.files
            self._project.put_files(
                (id_, facts[own]._replace(path=self._prefix + facts[own].path)) for own, id_ in new.items()
            )
            self.ids |= new

    def _check_time_scales(self) -> None:
        for theirs, ours in self.ids.items():
            mine = self._project.recording(ours)
            if mine.info.expansion != self._other.recording(theirs).info.expansion and self._project.has_work(ours):
                cause = f"has another time expansion for {mine.path}, so its times differ. Set the same in both."
                raise BadFile(self._other.store.path, cause)

    def _take_renames(self, undoable: bool) -> bool:
        taken = False
        for tier in self._other.tier_names() if self._related else ():
            if (id_ := self.our_tier(tier)) is None:
                continue
            ours = self._project.on_tier(id_)
            for rename in self._other.on_tier(tier).setting(settings.RENAMES):
                known = rename.token in {each.token for each in ours.setting(settings.RENAMES)}
                if not known and (rename.merged or rename.new not in ours.store.events.labels(id_)):
                    rename_events(draft := Draft(ours, f"Rename {rename.old} to {rename.new}"), rename)
                    ours.apply(draft.edit(), undoable)
                    taken = True
        return taken

    def _draft(self) -> tuple[Draft, MergeResult]:
        draft, counts = Draft(self._project, "Merge a copy"), Counter[str]()
        for tier, name in self._other.tier_names().items():
            other = self._other.on_tier(tier)
            with draft.on_tier(SYLLABLES if tier == SYLLABLES else tier_named(draft, name)):
                names = self._our_names(draft.project, other)
                events = EventMerge(draft, other, names, self._source)
                for theirs, ours in self.ids.items():
                    events.merge(ours, theirs)
                    self._take_recording(draft, other, ours, theirs)
                self._take_settings(draft, other, names)
                counts += events.counts
        return draft, MergeResult(counts["taken"], counts["differences"], bool(draft.edit()))

    def _our_names(self, ours: Project, other: Project) -> dict[str, str]:
        tokens, names = {each.token for each in other.setting(settings.RENAMES)}, dict[str, str]()
        for rename in ours.setting(settings.RENAMES) if self._related else ():
            if rename.token not in tokens:
                names = {rename.old: rename.new} | {
                    old: rename.new if new == rename.old else new for old, new in names.items()
                }
        return names

    def _take_recording(self, draft: Draft, other: Project, ours: int, theirs: int) -> None:
        fresh = not self._project.has_work(ours)
        for kind in (settings.REVIEWED, settings.PAUSES):
            draft.check(ours, other.setting(kind, theirs), kind)
        if (note := other.setting(settings.NOTE, theirs)) not in (own := draft.get(settings.NOTE, ours)):
            draft.set(settings.NOTE, note if own in note else f"{own}; {note}", ours)
        for setting in settings.OF_A_RECORDING:
            value = other.setting(setting, theirs)
            if (
                self._prefix
                and fresh
                and setting in _FOR_EACH_RECORDING
                and value is None
                and other.setting(setting) != draft.get(setting)
            ):
                value = other.setting(setting)
            _fill(draft, setting, value, ours)
        mine, their_own = draft.project.recording(ours), other.recording(theirs)
        if mine.facts.fingerprint != their_own.facts.fingerprint and fresh and other.has_work(theirs):
            draft.set(settings.AUDIO_CHANGED, True, ours)
        if self._prefix and (individual := self.individual_of(their_own.individual)) not in ("", mine.individual):
            draft.set(settings.INDIVIDUAL, individual, ours)

    def _take_settings(self, draft: Draft, other: Project, names: Mapping[str, str]) -> None:
        whole: tuple[Setting[Any], ...] = (*_FOR_EACH_RECORDING, settings.INDIVIDUALS_DEPTH, settings.FOLDER_TAGS)
        for setting in (*_OF_THE_PROJECT, *_OF_A_TIER, settings.MOTIFS, *(() if self._prefix else whole)):
            _fill(draft, setting, other.setting(setting), 0)
        for setting in settings.OF_A_TYPE:
            for name, value in other.store.scopes(setting, other.tier).items():
                if setting is settings.PITCH_WINDOWS:
                    value = {self.individual_of(individual): window for individual, window in value.items()}
                _fill(draft, setting, value, names.get(str(name), name))


def _fill(draft: Draft, setting: Setting[Any], value: Any, scope: int | str) -> None:
    """Theirs counts where we have none."""
    if value != setting.default:
        if (own := draft.get(setting, scope)) == setting.default:
            draft.set(setting, value, scope)
        elif isinstance(own, Mapping) and setting is not settings.OPTIONS:
            draft.set(setting, {**value, **own}, scope)


def take_audits(merge: ProjectMerge, other: Project, ours: Project, model: int = 0) -> None:
    """One becomes ours if we have none. The figures of the rest stay at hand."""
    plan = other.setting(settings.AUDIT)
    current = plan and other.setting(settings.FROZEN) and plan["model"] == other.setting(settings.MODEL)
    for each in filter(None, (plan, *other.setting(settings.OTHER_AUDITS))):
        new = merge.our_audit(each, other, ours, model if current and each is plan else 0)
        known = [own for own in (ours.setting(settings.AUDIT), *ours.setting(settings.OTHER_AUDITS)) if own]
        if not known:
            ours.remember(settings.AUDIT, new)
        elif all(own["stretches"] != new["stretches"] for own in known):
            ours.remember(settings.OTHER_AUDITS, (*ours.setting(settings.OTHER_AUDITS), new))
        if new["model"]:
            ours.remember(settings.FROZEN, True)


def read_project(folder: Path, file: Path) -> Project:
    """Another project file as it is, in memory."""
    if not file.is_file():
        raise BadFile(file, "does not exist.")
    return Project(folder, Store(file, persist=False, with_rescued=False))
