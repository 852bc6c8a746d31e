"""Taking all the work of another project file into this one: a copy of it, or a project in one of its folders."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from ortolan.core.edits import SYLLABLES, Setting
from ortolan.core.errors import BadFile
from ortolan.core.wording import counted
from ortolan.project import settings
from ortolan.project.editing.draft import Draft
from ortolan.project.editing.tiers import find_tier, tier_named
from ortolan.project.importing.event_merge import EventMerge, known_lineage, later_of
from ortolan.project.importing.rename_merge import our_names, renamed_tier, take_renames
from ortolan.project.project import Project
from ortolan.project.recordings import MISSING, FileFacts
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
        # That an inner project is akin to another one gives its renames no say over that bird's types.
        lineage = project.store.lineage() if prefix else known_lineage(project)
        self._related = bool(lineage.keys() & known_lineage(other))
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
            seen = set(self._project.store.edit_records().values())
            for record in self._other.store.edit_records().values():
                if record not in seen:  # So that a later merge knows it.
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
        if tier == SYLLABLES:
            return SYLLABLES
        found = find_tier(self._project, self._other.tier_names()[tier])
        return (
            renamed_tier(self._project, self._other.on_tier(tier), self.ids)
            if found is None and self._related
            else found
        )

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
        """By content and path, then by content, then by path: either side may have moved or renumbered its audio."""
        ours = [one for one in self._project.recordings(gone=True) if one.path.startswith(self._prefix)]
        theirs, start = self._other.recordings(), len(self._prefix)
        for by_content, by_path in ((True, True), (True, False), (False, True)):
            free, paired = defaultdict[object, list[int]](list), set(self.ids.values())
            for one in sorted(ours, key=lambda one: not one.problem):  # So that audio which is there is taken first.
                if one.id not in paired:
                    free[by_content and one.facts.fingerprint, by_path and one.path[start:]].append(one.id)
            for one in theirs:
                if one.id not in self.ids and (
                    found := free[by_content and one.facts.fingerprint, by_path and one.path]
                ):
                    self.ids[one.id] = found.pop()
        self.ids = {own: id_ for own, id_ in self.ids.items() if not self._only_namesakes(own, id_)}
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
            used = {one.path for one in ours}
            self._project.put_files((id_, self._new_facts(own, id_, used)) for own, id_ in new.items())
            self.ids |= new

    def _only_namesakes(self, theirs: int, ours: int) -> bool:
        """Each side has labelled other audio under one name."""
        first, second = self._project.recording(ours), self._other.recording(theirs)
        lengths = [(one.facts.info.frames, one.facts.info.channels) for one in (first, second)]
        changed = first.audio_changed or second.audio_changed
        return lengths[0] != lengths[1] and not changed and self._project.has_work(ours)

    def _new_facts(self, theirs: int, ours: int, used: set[str]) -> FileFacts:
        facts = self._other.store.files[theirs]
        path = PurePosixPath(self._prefix + facts.path)
        if str(path) in used:  # By other audio. Theirs is recognised by its content when it arrives.
            return facts._replace(path=str(path.with_stem(f"{path.stem} (other copy {ours})")), problem=MISSING)
        return facts._replace(path=str(path))

    def _check_time_scales(self) -> None:
        for theirs, ours in self.ids.items():
            mine = self._project.recording(ours)
            if mine.info.expansion == self._other.recording(theirs).info.expansion:
                continue
            chosen = self._project.setting(settings.EXPANSION, ours) or self._project.setting(settings.EXPANSION)
            if self._project.has_work(ours) or (chosen and not self._prefix and self._other.has_work(theirs)):
                cause = f"has another time expansion for {mine.path}, so its times differ. Set the same in both."
                raise BadFile(self._other.store.path, cause)

    def _take_renames(self, undoable: bool) -> bool:
        tiers = {tier: self.our_tier(tier) for tier in self._other.tier_names() if self._related}
        taken = [
            take_renames(self._project.on_tier(ours), self._other.on_tier(theirs), undoable)
            for theirs, ours in tiers.items()
            if ours is not None
        ]
        return any(taken)

    def _draft(self) -> tuple[Draft, MergeResult]:
        draft, counts = Draft(self._project, "Merge a copy"), Counter[str]()
        for tier, name in self._other.tier_names().items():
            other = self._other.on_tier(tier)
            with draft.on_tier(tier_named(draft, name) if (id_ := self.our_tier(tier)) is None else id_):
                names = our_names(draft.project, other) if self._related else {}
                events = EventMerge(draft, other, names, self._source)
                for theirs, ours in self.ids.items():
                    events.merge(ours, theirs)
                    self._take_recording(draft, other, ours, theirs)
                self._take_settings(draft, other, names)
                counts += events.counts
        return draft, MergeResult(counts["taken"], counts["differences"], bool(draft.edit()))

    def _take_recording(self, draft: Draft, other: Project, ours: int, theirs: int) -> None:
        fresh = not self._project.has_work(ours)
        for kind in (settings.REVIEWED, settings.PAUSES):
            draft.check(ours, other.setting(kind, theirs), kind)
        if (note := other.setting(settings.NOTE, theirs)) not in (own := draft.get(settings.NOTE, ours)):
            draft.set(settings.NOTE, note if own in note else f"{own}; {note}", ours)
        for setting in (each for each in settings.OF_A_RECORDING if each is not settings.CHECKED):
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
