"""Opening audio without a project."""

from ortolan.io.audio.files import AudioFile, probe


def open_audio(path, channel=0, layout=None):
    return AudioFile(path, probe(path, layout), channel)
