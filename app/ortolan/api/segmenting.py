"""Threshold segments, worked out when a recording is looked at or exported."""

from dataclasses import astuple

from ortolan.core.progress import Progress, no_progress
from ortolan.dsp.segmentation import Segmentation, choose_threshold_db, segment
from ortolan.project.project import Project
from ortolan.project.views import Views

_RECORDINGS_TO_JUDGE_BY = 8


class Segmenting:
    """Everything here reads audio. To change the settings, use the editor's `set_segmentation`."""

    def __init__(self, project: Project, views: Views) -> None:
        self._project, self._views = project, views

    def suggest(self, recording: int | None = None) -> Segmentation:
        """Settings with an automatic threshold: for one recording, or else from a few spread over the project."""
        usable = sorted((one for one in self._project.recordings() if one.usable), key=lambda one: one.path)
        spread = usable[:: max(len(usable) // _RECORDINGS_TO_JUDGE_BY, 1)][:_RECORDINGS_TO_JUDGE_BY]
        ids = [one.id for one in spread] if recording is None else [recording]
        return Segmentation(choose_threshold_db(self._project.sound(id_) for id_ in ids))

    def settings(self, recording: int) -> Segmentation:
        """Those that apply, choosing the project's threshold if it has none yet."""
        return self._views.segmentation(recording) or self.choose_threshold()

    def choose_threshold(self) -> Segmentation:
        """Set what applies until the user sets something else."""
        settings = self.suggest()
        self._project.remember("automatic_segmentation", list(astuple(settings)))
        return settings

    def ensure(self, recording: int, progress: Progress = no_progress) -> None:
        """Give the recording's view its threshold segments, if it shows any and lacks them."""
        if self._views.lacks_segments(recording):
            stamp, settings = self._project.recording(recording).stamp, self.settings(recording)
            segments = segment(self._project.sound(recording), settings, progress=progress)
            self._views.put_segments(recording, stamp, settings, segments)
