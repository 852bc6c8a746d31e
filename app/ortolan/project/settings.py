"""All that a project stores besides its events, files and models, each with its type."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

from ortolan.core.edits import Setting
from ortolan.core.songs import SONG_GAP_S, Role
from ortolan.core.spans import Span
from ortolan.core.syllables import OtherVersion, State
from ortolan.dsp.segmentation import Segmentation
from ortolan.io.audio.files import RawLayout
from ortolan.learn.methods import DEFAULT_METHOD

Spans = tuple[Span, ...]


class Rename(NamedTuple):
    token: str
    """Unique, since the same rename can be made twice."""
    old: str
    new: str
    merged: bool


class AuditPlan(TypedDict):
    started: str
    model: int
    method: str
    recordings: int
    with_song: int
    quiet: int
    types: list[str]
    renames: list[list[Any]]
    stamps: list[list[Any]]
    """[recording, its stamp]"""
    stretches: list[list[Any]]
    """[recording, start, stop, its labels as indices of `types`]"""


def renames(data: list[list[Any]]) -> tuple[Rename, ...]:
    return tuple(Rename(*each) for each in data)


def _other_versions(data: list[list[Any]]) -> tuple[OtherVersion, ...]:
    versions = (OtherVersion(*each) for each in data)
    return tuple(
        each._replace(state=State(each.state), band_hz=each.band_hz and (each.band_hz[0], each.band_hz[1]))
        for each in versions
    )


def _segmentation(data: list[Any]) -> Segmentation:
    values: list[Any] = [tuple(each) if isinstance(each, list) else each for each in data]
    return Segmentation(*values)


# Of a recording.
CHECKED: Setting[Spans] = Setting("checked", (), tuple, by_tier=True)
REVIEWED: Setting[Spans] = Setting("reviewed", (), tuple, by_tier=True)
"""Answered in Review, and so not disputed again."""
PAUSES: Setting[Spans] = Setting("pauses", (), tuple, by_tier=True)
"""Beside the sounds of a suggested type, and under the threshold. They are for training only."""
IMPORTED: Setting[bool] = Setting("imported", False, by_tier=True)
OTHER_VERSIONS: Setting[tuple[OtherVersion, ...]] = Setting("other_versions", (), _other_versions, by_tier=True)
NOTE: Setting[str] = Setting("note", "")
EXCLUDED: Setting[bool] = Setting("excluded", False)
AUDIO_CHANGED: Setting[bool] = Setting("audio_changed", False)
INDIVIDUAL: Setting[str] = Setting("individual", "")
"""Where it is not that of its sub-folder."""
TAGS: Setting[Mapping[str, str]] = Setting("tags", {}, dict)
CLOCK_SHIFT: Setting[float] = Setting("clock_shift_s", 0.0)
EXTRAS: Setting[Mapping[str, Any]] = Setting("extras", {})
"""What else its imported files held. These can be large, so they are read only when asked for."""

# Of the project, or of a recording that differs.
CHANNEL: Setting[int | None] = Setting("channel", None)
EXPANSION: Setting[float | None] = Setting("expansion", None)
SEGMENTATION: Setting[Segmentation | None] = Setting("segmentation", None, _segmentation, by_tier=True)
AUTOMATIC_SEGMENTATION: Setting[Segmentation | None] = Setting("automatic_segmentation", None, _segmentation)
OF_A_RECORDING: tuple[Setting[Any], ...] = (
    CHECKED,
    REVIEWED,
    PAUSES,
    IMPORTED,
    NOTE,
    EXCLUDED,
    AUDIO_CHANGED,
    INDIVIDUAL,
    TAGS,
    EXTRAS,
    CLOCK_SHIFT,
    CHANNEL,
    EXPANSION,
    SEGMENTATION,
    AUTOMATIC_SEGMENTATION,
)

# Of a type.
KEY: Setting[str] = Setting("key", "", by_tier=True)
COLOUR: Setting[int | None] = Setting("colour", None, by_tier=True)
ROLE: Setting[Role | None] = Setting("role", None, Role, by_tier=True)
PITCH_WINDOWS: Setting[Mapping[str, list[float] | None]] = Setting("pitch_windows", {}, by_tier=True)
"""By individual. The blank name's serves those that are not listed."""
OF_A_TYPE: tuple[Setting[Any], ...] = KEY, COLOUR, ROLE, PITCH_WINDOWS

# Of a tier.
TIER_NAME: Setting[str] = Setting("name", "", by_tier=True)
TIER_HIDDEN: Setting[bool] = Setting("hidden", False, bool, by_tier=True)
AUTOMATIC_KEYS: Setting[Mapping[str, str]] = Setting("automatic_keys", {}, by_tier=True)
"""By type, the keys that nobody chose. Only these may be given up for a clearer one."""
RENAMES: Setting[tuple[Rename, ...]] = Setting("renames", (), renames, by_tier=True)
METHOD: Setting[str] = Setting("method", DEFAULT_METHOD, by_tier=True)
OPTIONS: Setting[Mapping[str, Any]] = Setting("options", {}, by_tier=True)
MODEL: Setting[int] = Setting("model", 0, by_tier=True)
BASE_MODEL: Setting[int] = Setting("base_model", 0, by_tier=True)
MANUAL_TRAINING: Setting[bool] = Setting("manual_training", False, by_tier=True)
FROZEN: Setting[bool] = Setting("frozen", False, by_tier=True)
CUTOFF: Setting[float] = Setting("cutoff", 0.0, by_tier=True)
"""A proposal with less confidence is a mark within song, and is left out elsewhere."""
MEASURE_CHOICES: Setting[Mapping[str, str]] = Setting("measure_choices", {}, by_tier=True)
"""What the Results tab last measured: the context, percentile and baseline."""
MOTIFS: Setting[Mapping[str, list[str]]] = Setting("motifs", {}, by_tier=True)
"""The labels of each, by its name."""
OTHER_AUDITS: Setting[Sequence[AuditPlan]] = Setting("other_audits", (), tuple, by_tier=True)
"""Those of projects that were combined into this one."""
AUDIT: Setting[AuditPlan | None] = Setting("audit", None, by_tier=True)

# Of the project.
INDIVIDUALS_DEPTH: Setting[int] = Setting("individuals", 0, int)
"""How many folders down the sub-folders are individuals; 0 if they are not."""
MERGED_LINEAGE: Setting[Mapping[str, int]] = Setting("merged_lineage", {})
"""The last revision of each identity whose work was merged in from another copy."""
DECLINED_LINEAGE: Setting[Mapping[str, int]] = Setting("declined_lineage", {})
"""The same for backups whose work the user does not want back."""
IS_SAVED_COPY: Setting[bool] = Setting("is_saved_copy", False)
NAME_PATTERN: Setting[str] = Setting("name_pattern", "")
FOLDER_TAGS: Setting[tuple[str, ...]] = Setting("folder_tags", (), tuple)
"""The tag that each level of sub-folders gives."""
INDIVIDUAL_TAG: Setting[str] = Setting("individual_tag", "individual")
SUBFOLDERS_ASKED: Setting[bool] = Setting("subfolders_asked", False)
SONG_GAP: Setting[float] = Setting("song_gap_s", SONG_GAP_S)
THRESHOLDS_VARY: Setting[bool] = Setting("thresholds_vary", False)
RAW_LAYOUT: Setting[RawLayout | None] = Setting("raw_layout", None, lambda data: RawLayout(*data))
ZERO_SEEN: Setting[bool] = Setting("zero_seen", False)
ZERO_IS_TYPE: Setting[bool | None] = Setting("zero_is_type", None)
ZERO_GUESSED_TYPE: Setting[bool] = Setting("zero_guessed_type", False)
"""Some bird's `0` was taken for a type. `ZERO_IS_TYPE` is the user's word."""
FEEDBACK_MS: Setting[float] = Setting("feedback_ms", 100.0)
"""How long a feedback sound masks the song."""
WATCHING: Setting[bool] = Setting("watching", False)
EXPORT_FOLDER: Setting[str] = Setting("export_folder", "")
REPORT_FOLDER: Setting[str] = Setting("report_folder", "")

SHAPE_EVERY_RECORDING: set[Setting[Any]] = {
    CHANNEL,
    INDIVIDUALS_DEPTH,
    EXPANSION,
    NAME_PATTERN,
    FOLDER_TAGS,
    INDIVIDUAL_TAG,
}
BY_NAME: dict[str, Setting[Any]] = {each.name: each for each in list(globals().values()) if isinstance(each, Setting)}
