"""A snapshot of people's decisions, in the form that labellers learn from."""

from collections.abc import Iterable

from ortolan.core import spans
from ortolan.core.syllables import State
from ortolan.learn.labeller import TrainingRecording
from ortolan.project.project import Project
from ortolan.project.recordings import Recording
from ortolan.project.settings import PAUSES, SONG_GAP


def training_recording(project: Project, recording: Recording, channel: int | None = None) -> TrainingRecording:
    """Of one channel: by default the one that the recording is labelled on."""
    recording, stored = project.snapshot(recording.id)
    channel, checked = recording.channel_of(channel), recording.checked
    rows = [each for each in stored if recording.channel_of(each.channel) == channel]
    confirmed = tuple(each for each in rows if each.state is State.CONFIRMED)
    rejected = tuple(each.span for each in rows if each.state is State.REJECTED)
    loose = [each.span for each in rows if each.state in (State.UNLABELLED, State.PROPOSED)]
    # Types that were accepted as threshold segments come with their pauses, or every faint click would be a syllable.
    pauses = project.setting(PAUSES, recording.id)
    return TrainingRecording(
        project.sound(recording.id, channel),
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
    ids = {one.id for one in chosen}
    # A copy of audio that teaches already would count twice, and a held-out test would have seen it.
    chosen = sorted((one for one in chosen if one.copy_of not in ids), key=lambda one: one.path)
    made = (training_recording(project, one, channel) for one in chosen for channel in _channels(project, one))
    return [each for each in made if each.checked]


def _channels(project: Project, recording: Recording) -> list[int]:
    """Those with decisions. Nobody vouched for the others, which may hold the same song more faintly."""
    stored = project.stored(recording.id)
    numbers = set(stored.rows["channel_number"][stored.decided].tolist()) or {0}
    return sorted({recording.channel_of(number - 1 if number else None) for number in numbers})
