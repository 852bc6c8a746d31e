"""The guesses that a dataset's numbers rest on, in sentences."""

import numpy as np

from ortolan.analysis.song_dataset import HIT, SongDataset
from ortolan.core.wording import counted


def assumptions(dataset: SongDataset, feedback_ms: float) -> list[str]:
    used, rows, notes = [one for one in dataset.sources if one.covered], dataset.rows, []
    if guessed := sum(one.dated_by_file for one in used):
        notes.append(
            f"The day and time of {counted(guessed, 'recording')} are only the file date (when it was last modified), "
            "which copying can change. Days and songs an hour rest on that."
        )
    if several := dataset.per_row([one.channels > 1 for one in dataset.sources]).astype(bool).nonzero()[0].tolist():
        numbers = [str(channel + 1) for channel in np.unique(rows["channel"][several]).tolist()]
        apart = ", each as a sequence of its own" * (len(numbers) > 1)
        notes.append(f"Recordings with several channels were read on channel {' and '.join(numbers)}{apart}.")
    if masked := int(rows["masked"].sum()):
        hits = f" Feedback is taken to last {feedback_ms:g} ms." * bool((rows["feedback"] == HIT).any())
        notes.append(
            f"The sound of {counted(masked, 'syllable')} under feedback or another sound is not measured.{hits}"
        )
    if inferred := sum(len(one.inferred_events) for one in used):
        notes.append(
            f"Under {counted(inferred, 'feedback event')} the syllable has no name, or an unlikely proposal. "
            "Hit rates and percentiles take it for the type that belongs at that place in the song."
        )
    if unmatched := sum(one.unmatched_events for one in used):
        notes.append(f"Hit rates leave out {counted(unmatched, 'feedback event')} where no syllable is known.")
    return notes
