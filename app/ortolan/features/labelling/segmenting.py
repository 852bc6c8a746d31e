"""Threshold segments, worked out when a recording is looked at or exported."""

from dataclasses import replace

from ortolan.core.progress import Progress, no_progress
from ortolan.dsp.envelope import Band
from ortolan.dsp.segmentation import Segmentation, choose_segmentation, segment
from ortolan.project.project import Project
from ortolan.project.settings import AUTOMATIC_SEGMENTATION, SEGMENTATION, THRESHOLDS_VARY
from ortolan.project.views import Views

_RECORDINGS_TO_JUDGE_BY = 8
_ALIKE_DB = 6.0


class Segmenting:
    """Everything here reads audio. To change the settings, use the editor's `set_segmentation`."""

    def __init__(self, project: Project, views: Views) -> None:
        self._project, self._views = project, views

    def suggest(self, recording: int | None = None, band_hz: Band | None = None) -> Segmentation:
        """Automatic settings: for one recording, or else from a few spread over the project."""
        ids = self._sample() if recording is None else [recording]
        found = choose_segmentation([self._project.sound(id_) for id_ in ids], band_hz)
        quicker = self._project.recording(ids[0]).info.expansion if ids else 1  # Bats' calls are that much shorter.
        shortest_s = min(found.min_duration_s, Segmentation.min_duration_s / quicker)
        return replace(found, min_gap_s=found.min_gap_s / quicker, min_duration_s=shortest_s)

    def settings(self, recording: int) -> Segmentation:
        """Those that apply, choosing an automatic threshold if there is none yet."""
        setting = self._project.setting
        settings = self._views.segmentation(recording) or self.choose_threshold()
        if setting(THRESHOLDS_VARY) and not (setting(SEGMENTATION) or setting(AUTOMATIC_SEGMENTATION, recording)):
            self._project.remember(AUTOMATIC_SEGMENTATION, self.suggest(recording), recording)
        return self._views.segmentation(recording) or settings

    def choose_threshold(self) -> Segmentation:
        """Set what applies until the user sets something else.

        One threshold keeps durations comparable, so recordings get their own only if they differ as field ones do.
        """
        settings, own_db = self.suggest(), [self.suggest(id_).threshold_db for id_ in self._sample()]
        vary = any(abs(threshold_db - settings.threshold_db) > _ALIKE_DB for threshold_db in own_db)
        vary |= len({self._project.recording(id_).info.expansion for id_ in self._sample()}) > 1
        self._project.remember(THRESHOLDS_VARY, vary)
        self._project.remember(AUTOMATIC_SEGMENTATION, settings)
        return settings

    def ensure(self, recording: int, progress: Progress = no_progress) -> None:
        """Give the recording's view its threshold segments, if it shows any and lacks them."""
        if self._project.recording(recording).problem:
            return
        stamp, settings = self._project.recording(recording).stamp, self.settings(recording)
        if self._views.lacks_segments(recording):
            segments = segment(self._project.sound(recording), settings, progress=progress)
            self._views.put_segments(recording, stamp, settings, segments)

    def _sample(self) -> list[int]:
        usable = sorted((one for one in self._project.recordings() if one.usable), key=lambda one: one.path)
        return [one.id for one in usable[:: max(len(usable) // _RECORDINGS_TO_JUDGE_BY, 1)][:_RECORDINGS_TO_JUDGE_BY]]
