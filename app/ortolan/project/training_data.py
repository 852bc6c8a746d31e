"""A snapshot of people's decisions, in the form that labellers learn from."""

from collections.abc import Iterable

from ortolan.core import spans
from ortolan.core.syllables import State
from ortolan.learn.labeller import TrainingRecording
from ortolan.project.project import Project
from ortolan.project.recordings import Recording
from ortolan.project.settings import PAUSES, SONG_GAP


def training_recording(project: Project, recording: Recording) -> TrainingRecording:
    recording, stored = project.snapshot(recording.id)
    rows, checked = stored[:], recording.checked
    confirmed = tuple(each for each in rows if each.state is State.CONFIRMED)
    rejected = tuple(each.span for each in rows if each.state is State.REJECTED)
    loose = [each.span for each in rows if each.state in (State.UNLABELLED, State.PROPOSED)]
    # Types that were accepted as threshold segments come with their pauses, or every faint click would be a syllable.
    pauses = project.setting(PAUSES, recording.id)
    return TrainingRecording(
        project.sound(recording.id),
        confirmed,
        rejected,
        spans.union([*checked, *pauses, *rejected, *(each.span for each in confirmed)]),
        tuple(span for span in loose if not spans.contains(checked, sum(span) / 2)),
        recording.path,
        recording.individual,
        recording.day,
        tuple(each.span for each in rows if each.state is State.UNLABELLED and spans.contains(checked, each.middle_s)),
        project.setting(SONG_GAP),
    )


def training_data(project: Project, recordings: Iterable[Recording]) -> list[TrainingRecording]:
    """Those of the recordings that teach anything, in order of path so that file dates cannot change a model."""
    filled = project.with_syllables()
    chosen = [one for one in recordings if one.usable and not one.audio_changed and (one.checked or one.id in filled)]
    made = (training_recording(project, recording) for recording in sorted(chosen, key=lambda one: one.path))
    return [each for each in made if each.checked]
