"""Finding one's way around the Label tab."""

from PySide6.QtCore import QPoint


def point(user, time_s):
    """A moment's place on the strip, which is also its place on the spectrogram."""
    lanes = user.page.lanes
    return QPoint(round(lanes.timeline.x(time_s, lanes.strip.width())), 20)


def shown(user):
    return list(user.page.lanes.track.table)


def labels(user):
    return [each.label for each in shown(user)]


def selected(user):
    return user.page.lanes.track.selection


def current(user):
    return user.page.navigator.recording.name


def listed(user):
    return [user.workspace.recording(id_).name for id_ in user.page.recordings.listed]


def label_song(user, truth):
    """Go through the segments from the first, typing each one's true label and rejecting the others."""
    user.press("Home")
    while chosen := selected(user):
        names = [each.label for each in truth if each.onset_s < chosen[0].middle_s < each.offset_s]
        user.type(names[0]) if names else user.press("Del")
