"""The audit: a person checks random stretches of audio, which tells how many errors the rest holds."""

import time
from datetime import date
from typing import NamedTuple

import numpy as np

from ortolan import __version__
from ortolan.core import spans
from ortolan.core.edits import Place
from ortolan.core.errors import OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.core.spans import Span
from ortolan.core.syllable_table import REJECTED, UNLABELLED, SyllableTable
from ortolan.core.wording import counted
from ortolan.features.audit.statistics import FEWEST_SYLLABLES, Estimate, StretchErrors, cut, draw
from ortolan.features.labelling.learning import Learning
from ortolan.project.editing.editor import Editor
from ortolan.project.overlay import bounds, on_channel, within
from ortolan.project.project import Project
from ortolan.project.recordings import Recording
from ortolan.project.settings import AUDIT, MODEL, OTHER_AUDITS, RENAMES, AuditPlan, renames
from ortolan.project.storage.models import ModelRecord, present_names
from ortolan.project.views import Views

MOST_STRETCHES = 3000
"""Drawn at the start: about 20,000 syllables, which give an interval 0.3 points wide at 1 % error."""

_TYPICAL_FROM_RECORDINGS = 50
_USUAL_SYLLABLE_S = 0.08
_POLL_S = 0.02


class AuditReport(NamedTuple):
    started: str
    """ISO date."""
    stale: bool
    """The proposals have been replaced since, so the figures no longer describe them."""
    next: Place | None
    """The stretch to check now; None if it is stale, or none is left."""
    after_next: Place | None
    stretches: int
    """Those that are checked, as are the counts that follow."""
    seconds: float
    syllables: int
    misnamed: int
    missed: int
    extra: int
    estimate: Estimate | None
    recordings: int
    """That the stretches were drawn from."""
    method: str
    complete: bool
    """Every stretch that was drawn is checked."""

    @property
    def sentence(self) -> str:
        """For a paper's methods; blank until the sample is large enough to report, or is all there is."""
        if self.estimate is None or not (self.syllables >= FEWEST_SYLLABLES or self.complete):
            return ""
        low, high = self.estimate.interval
        warning = "STALE: the recordings were relabelled after this audit. " if self.stale else ""
        return (
            f"{warning}Syllables were labelled automatically (Ortolan {__version__}, method “{self.method}”). In "
            f"{counted(self.stretches, 'stretch', 'es')} of audio ({counted(self.syllables, 'syllable')}, "
            f"{self.seconds:,.0f} s), drawn at random from the unchecked parts of "
            f"{counted(self.recordings, 'recording')} and checked by hand, {self.misnamed:,} "
            f"{'was' if self.misnamed == 1 else 'were'} misnamed, {self.missed:,} missed and {self.extra:,} spurious, "
            f"for an estimated syllable error rate of {100 * self.estimate.error:.2f}% "
            f"(95% confidence interval {100 * low:.2f}–{100 * high:.2f}%)."
        )


class Auditing:
    """Correct a stretch with the usual edits, then `confirm` it.

    What is stored is the draw, and the labels as they stood. Findings are read from the project as it is now, so
    undo and later corrections count.
    """

    def __init__(self, project: Project, views: Views, editor: Editor, learning: Learning) -> None:
        self._project, self._views, self._editor, self._learning = project, views, editor, learning
        self._findings: dict[tuple[float, ...], tuple[SyllableTable, StretchErrors]] = {}

    def start(self, progress: Progress = no_progress, seed: int | None = None) -> AuditReport:
        """Bring the proposals up to date, freeze them and draw the stretches. It replaces any earlier audit."""
        if self._learning.current is None:
            raise OrtolanError("There are no proposals to audit. Label a few songs and learn from them first.")
        was_frozen = self._learning.frozen
        try:
            model = self._freeze(progress)
            plan = self._plan(model, np.random.default_rng(seed), progress)
        except BaseException:
            self._learning.frozen = was_frozen and self._learning.frozen
            raise
        self._findings = {}
        self._project.remember(AUDIT, plan)
        report = self.report()
        assert report
        return report

    @property
    def is_current(self) -> bool:
        """Whether there is an audit that relabelling would make stale."""
        plan = self._project.setting(AUDIT)
        if not plan or not self._learning.frozen or self._project.setting(MODEL) != plan["model"]:
            return False
        # Another channel, or changed audio, is relabelled even while frozen.
        return all(self._project.recording(id_).stamp == stamp for id_, stamp in plan["stamps"])

    def report(self) -> AuditReport | None:
        """Stretches count in the order of the draw, up to the first that is unchecked: none can be passed over."""
        plan = self._project.setting(AUDIT)
        return self._report(plan, stale=not self.is_current) if plan else None

    def other_reports(self) -> list[AuditReport]:
        """Of the audits that came with combined projects or merged copies. They cannot be continued."""
        return [self._report(plan, stale=True) for plan in self._project.setting(OTHER_AUDITS)]

    def confirm(self, stretch: Place) -> None:
        """Say that all in a stretch is now right: its proposals are accepted, and it is checked. One undoable edit."""
        if not self.is_current:
            raise OrtolanError("This audit is stale, since the recordings were relabelled. Start a new one.")
        rows = self._views.table(stretch.recording).rows
        if (
            within(rows, [stretch.span])
            & (rows["state"] == UNLABELLED)
            & (rows["marked"] | (rows["guesses"][:, 0] == 0))
        ).any():
            raise OrtolanError("A syllable in this stretch has no label. Label or delete it first.")
        self._editor.check(*stretch)

    def _report(self, plan: AuditPlan, stale: bool) -> AuditReport:
        then = ModelRecord(0, "", "", plan["types"], {}, 0, renames(plan["renames"]), False)
        names = present_names(then, self._project.setting(RENAMES))
        findings, seconds, waiting = [], 0.0, list[Place | None]()
        for id_, start_s, stop_s, codes in plan["stretches"]:
            recording, span = self._project.recording(id_), (start_s, stop_s)
            checked = not spans.subtract(span, recording.checked)
            if recording.excluded or (recording.problem and not checked):
                continue
            if waiting or not checked:
                waiting.append(None if stale else Place(id_, span))
                if len(waiting) == 2:
                    break
                continue
            table, (seen, finding) = (
                self._project.stored(id_),
                self._findings.get(key := (id_, *span, *codes), (None, None)),
            )
            if seen is not table or finding is None:
                now = _labels(_labelled(table.with_rows(table.rows[table.touching(span)]), recording.channel), span)
                finding = StretchErrors.of([names[plan["types"][code]] for code in codes], now)
                self._findings[key] = table, finding
            findings.append(finding)
            seconds += stop_s - start_s
        _, syllables, misnamed, missed, extra = np.array(findings, int).reshape(-1, 5).sum(axis=0).tolist()
        estimate = Estimate.of(findings, plan["with_song"], plan["quiet"])
        counts = len(findings), seconds, syllables, misnamed, missed, extra
        following, later, *_ = *waiting, None, None
        return AuditReport(
            plan["started"], stale, following, later, *counts, estimate, plan["recordings"], plan["method"], not waiting
        )

    def _freeze(self, progress: Progress) -> ModelRecord:
        job = self._learning.start_labelling()  # It joins any retraining under way, whose model is the one to audit.
        while job.running:
            progress(*job.activity)
            time.sleep(_POLL_S)
        while True:
            model = self._learning.current
            self._learning.refresh(progress)
            with self._project.changing():
                if model and model == self._learning.current:  # Else a retraining ended meanwhile.
                    self._learning.frozen = True
                    return model

    def _plan(self, model: ModelRecord, rng: np.random.Generator, progress: Progress) -> AuditPlan:
        made_by = self._project.models.made_by
        recordings = [one for one in self._project.recordings() if one.usable and not one.done]
        recordings = [one for one in recordings if made_by.get(one.id, (0, ""))[1] == one.stamp]
        if not recordings:
            raise OrtolanError("There is nothing to audit: no unchecked audio has proposals.")
        typical_s = self._typical_s(recordings)
        labelled, parts = {}, []
        for done, recording in enumerate(recordings):
            progress("Drawing stretches", done, len(recordings))
            labelled[recording.id] = syllables = _labelled(self._views.table(recording.id), recording.channel)
            middles_s = np.sort(bounds(syllables.rows).mean(axis=1))
            for span in spans.subtract((0.0, recording.info.duration_s), recording.checked):
                near = syllables.rows[syllables.touching(span)]
                edges = cut(span, bounds(near)[within(near, [span])], typical_s)
                counts = np.diff(np.searchsorted(middles_s, edges))
                parts.append(np.column_stack([np.full(len(counts), recording.id), edges[:-1], edges[1:], counts]))
        table = np.concatenate(parts)
        quiet, types = table[:, 3] == 0, dict[str, int]()
        stretches = [
            [
                int(id_),
                *span,
                [types.setdefault(name, len(types)) for name in _labels(labelled[int(id_)], tuple(span))],
            ]
            for id_, *span, _ in table[draw(quiet, rng)[:MOST_STRETCHES]].tolist()
        ]
        drawn = {stretch[0] for stretch in stretches}
        return {
            "model": model.id,
            "method": model.method,
            "started": date.today().isoformat(),
            "recordings": len(recordings),
            "with_song": int((~quiet).sum()),
            "quiet": int(quiet.sum()),
            "types": list(types),
            "renames": [list(each) for each in self._project.setting(RENAMES)],
            "stamps": [[one.id, one.stamp] for one in recordings if one.id in drawn],
            "stretches": stretches,
        }

    def _typical_s(self, recordings: list[Recording]) -> float:
        """The median syllable, so that stretches suit a mouse as they do a finch."""
        step = max(len(recordings) // _TYPICAL_FROM_RECORDINGS, 1)
        tables = [self._views.table(one.id) for one in recordings[::step]]
        lengths_s = np.concatenate([table.offsets_s - table.onsets_s for table in tables])
        return float(np.median(lengths_s[lengths_s > 0])) if (lengths_s > 0).any() else _USUAL_SYLLABLE_S


def _labelled(table: SyllableTable, channel: int) -> SyllableTable:
    """On the channel that the model hears."""
    return table.where((table.rows["label"] != 0) & on_channel(table.rows, channel))


def _labels(table: SyllableTable, span: Span) -> list[str]:
    rows = table.rows[table.touching(span)]
    rows = rows[np.lexsort((rows["band_hz"][:, 0], rows["onset_s"]))]  # Boxes can start together.
    codes = rows["label"][within(rows, [span]) & (rows["state"] != REJECTED)].tolist()
    return [table.vocabulary.names[code] for code in codes if code]
