"""A project's recordings as the items that an export writes."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from ortolan.core.edits import SYLLABLES, EditRecord
from ortolan.core.syllable_table import SyllableTable
from ortolan.core.syllables import USER_COLUMNS, Annotation, State, Syllable
from ortolan.io.export.replacing import Provenance
from ortolan.io.formats.base import ExportItem
from ortolan.project.importing.merging import AUTHOR, DECIDED_AT
from ortolan.project.importing.origins import Origin
from ortolan.project.project import Project
from ortolan.project.recordings import Recording
from ortolan.project.settings import EXTRAS, SEGMENTATION
from ortolan.project.views import automatic_segmentation


def make_item(
    project: Project, recording: Recording, table: SyllableTable, under: str = "", stamp: str = ""
) -> ExportItem:
    """`table` is of the project's tier and includes the rejections. `under` is cut from the start of the path."""
    extras = project.setting(EXTRAS, recording.id)
    chosen = recording.segmentation or project.setting(SEGMENTATION)
    used = chosen or (None if "notmat" in extras else automatic_segmentation(project, recording.id))
    annotation = replace(annotation_of(recording, table), extras=extras)
    if project.tier != SYLLABLES:  # It must not come back as syllables.
        tier = {project.tier_names()[project.tier]: replace(annotation, extras={})}
        annotation = Annotation((), (), extras, tier)
    settings = (used.threshold_db, used.min_gap_s, used.min_duration_s) if used else None
    path, audio = recording.path.removeprefix(under), project.folder / recording.path
    return ExportItem(path, recording.info, annotation, recording.channel, settings, stamp, audio=audio)


def annotation_of(recording: Recording, table: SyllableTable) -> Annotation:
    """Labels that were made for audio that has since changed go out as proposals, until someone vouches for them."""
    if not recording.audio_changed:
        return Annotation(table, recording.checked)
    rows = (row for row in table if row.state is not State.REJECTED)
    return Annotation(
        tuple(row._replace(state=State.PROPOSED if row.label else row.state, pinned=False) for row in rows), ()
    )


def provenance(project: Project, under: str, unsaved: Iterable[int]) -> Provenance:
    """`unsaved` are the recordings with decisions that the project file lacks, since a command imported them."""
    return Provenance(
        str(Origin.of(project, checked_only=False)),
        lambda state: bool(Origin.within(project, state).project),
        {
            one.path.removeprefix(under): one.facts.fingerprint
            for one in project.recordings()
            if one.path.startswith(under)
        },
        frozenset(project.recording(id_).path.removeprefix(under) for id_ in unsaved),
    )


def with_authors(annotation: Annotation, records: Mapping[int, EditRecord]) -> Annotation:
    def credited(row: Syllable) -> Syllable:
        if not (row.is_decision and (record := records.get(row.edit))):
            return row
        own = (row.extra or {}).get(USER_COLUMNS, {})
        return row._replace(
            extra={**(row.extra or {}), USER_COLUMNS: {**own, AUTHOR: record.author, DECIDED_AT: record.time}}
        )

    tiers = {name: with_authors(tier, records) for name, tier in annotation.tiers.items()}
    return replace(annotation, syllables=tuple(map(credited, annotation.syllables)), tiers=tiers)
