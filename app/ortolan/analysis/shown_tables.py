"""Tables as people are shown them, in the window and the report's page alike."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ortolan.analysis.experiment_tables import song_types_by_individual
from ortolan.analysis.figures.measures import value_text
from ortolan.analysis.song_dataset import SongDataset
from ortolan.analysis.tables import Table
from ortolan.core.wording import counted


class Column(NamedTuple):
    heading: str
    form: str
    meaning: str = ""

    def text(self, value: Any) -> str:
        if isinstance(value, float) and math.isnan(value):
            return "–"
        text = format(value, self.form)
        return text.replace("%", " %").replace("-", "−") if self.form else text


DAY_COLUMNS = {
    "day": Column("Day", ""),
    "recordings_used": Column("Recordings", ",", "Those of which anything counts."),
    "syllables": Column("Syllables", ","),
    "proposed": Column("Proposed", ",", "Syllables that nobody has checked."),
    "songs": Column("Songs", ",", "Runs of syllables between long gaps."),
    "whole_songs": Column("Whole songs", ",", "With no unlabelled sound or audio that is left out in or beside them."),
    "song_types": Column("Song types", ",", "Different sequences among the whole songs, with repeats counted once."),
    "song_variants": Column("Variants", ",", "Different sequences among the whole songs."),
    "songs_per_clock_hour": Column(
        "Songs an hour", ",.1f", "By the clock. It is known only when all of the day’s recordings count, end to end."
    ),
    "syllables_per_song_s": Column("Syllables a second", ".2f", "Within songs."),
    "transition_entropy_bits": Column("Entropy (bits)", ".3f", "How uncertain the next syllable is, on average."),
}
BOUT_COLUMNS = {
    "day": Column("Day", ""),
    "motif": Column("Motif", "", "The one that you named, or else the bird’s usual sequence of song types."),
    "motifs_per_song": Column("Motifs a song", ".2f", "Complete motifs, in whole songs."),
    "motif_ms": Column("Motif (ms)", ",.1f", "The mean, from its first onset to its last offset."),
    "introductory_notes_per_song": Column("Introductory notes a song", ".2f", "At the start of whole songs."),
    "calls": Column("Calls", ",", "Syllables of the types whose role is call."),
}
FEEDBACK_COLUMNS = {
    "day": Column("Day", ""),
    "label": Column("Target", ""),
    "hits": Column("Hits", ",", "Renditions that got feedback."),
    "escapes": Column("Escapes", ",", "Renditions of a target that did not set off the detector."),
    "catches": Column("Catches", ",", "Renditions that set it off while feedback was withheld."),
    "hit_rate": Column("Hit rate", ".1%", "Hits and catches, as a share of all three."),
    "inferred": Column("Inferred", ",", "Hits and catches without a name, told by their place in the song."),
}
_SAMPLE = (
    "The renditions that were measured. Catches stand for the hits, which are masked. "
    "Where there is no catch, the escapes are no fair sample, and give no percentile or change."
)


def text_rows(table: Table, columns: Mapping[str, Column]) -> list[tuple[str, ...]]:
    return list(zip(*(map(column.text, table[key]) for key, column in columns.items()), strict=True))


def measure_rows(table: Table) -> tuple[dict[str, str], list[tuple[str, ...]]]:
    """A table of one measure of one type, as headings with their meanings, and rows."""
    meanings = {"Day": "", "n": _SAMPLE}
    meanings |= {"Mean": "", "SD": "", "CV": "The standard deviation over the mean.", "Median": ""}
    if not len(table["day"]):
        return meanings, []
    typical = float(np.abs(np.nan_to_num(table["mean"])).max())
    hours = [f" {hour:02}:00" for hour in table["hour"]] if "hour" in table else [""] * len(table["day"])
    sizes = zip(table["n"].tolist(), table["escapes_only"].tolist(), strict=True)
    counts = ((counted(n, "escape") if n else "all hit") if only else f"{n:,}" for n, only in sizes)

    def texts(key: str) -> list[str]:
        return [value_text(value, typical) for value in table[key]]

    columns = [table["day"] + np.array(hours, object), counts, texts("mean"), texts("sd")]
    columns += [map(Column("", ".2%").text, table["cv"]), texts("median"), texts("at_percentile")]
    meanings[f"Percentile {table['percentile'][0]:g}"] = "This share of the renditions lie below it."
    if np.isfinite(table["change"]).any():
        meanings |= {"Change": "Of the mean, from the baseline’s.", "In SD": "In the baseline’s standard deviations."}
        columns += [texts("change"), map(Column("", "+.2f").text, table["change_sd"])]
    return meanings, list(zip(*columns, strict=True))


def sharing_rows(dataset: SongDataset) -> tuple[dict[str, str], list[tuple[str, ...]]]:
    """Song types down, and individuals across."""
    names = dataset.individuals
    meanings = {"Song type": "", "Sung by": "How many individuals share it."}
    # The space keeps a name apart from the headings above.
    meanings |= {f"{name or '(top folder)'} ": "Its songs of this type." for name in names}
    counts = song_types_by_individual(dataset).items()
    return meanings, [
        (text, str(len(own)), *(f"{own[name]:,}" if name in own else "" for name in names)) for text, own in counts
    ]
