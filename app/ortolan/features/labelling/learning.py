"""Training a project's models, and keeping its proposals in step with the one in use."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from pathlib import Path

from ortolan.core.edits import Change, Topic
from ortolan.core.errors import BadFile, OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.features.labelling.fit import fit_warnings, model_warnings
from ortolan.features.labelling.prediction import LabelRequest, awaiting_names, label_recordings, request_for
from ortolan.features.labelling.training import skipping_bad_files, train_project
from ortolan.learn.labeller import Options, TrainingRecording
from ortolan.learn.methods import check_method
from ortolan.learn.model_file import Model
from ortolan.project.project import Project
from ortolan.project.recordings import Recording
from ortolan.project.settings import BASE_MODEL, FROZEN, MANUAL_TRAINING, METHOD, MODEL, OPTIONS, RENAMES, Rename
from ortolan.project.storage.models import GENERAL, ModelRecord, StoredProposals, present_names
from ortolan.project.training_data import training_data
from ortolan.project.views import Views
from ortolan.tasks.activities import Activities
from ortolan.tasks.job import Job
from ortolan.tasks.pool import Pool
from ortolan.tasks.scheduler import Scheduler

RETRAIN_AFTER_S = 3.0
"""How long edits must pause before the model retrains by itself."""
_USER_BUSY_S, _PAUSE_FOR_USER_S = 0.3, 0.04


class _Training(IntEnum):
    """Of two requests that wait together, the greater stands."""

    NONE = 0
    AUTOMATIC = 1
    ASKED_FOR = 2


class Learning:
    def __init__(self, project: Project, views: Views, pool: Pool, activities: Activities) -> None:
        self._project, self._views, self._pool, self._activities = project, views, pool, activities
        self._tiers = {project.tier: self}
        self.on_screen: int | None = None
        """The recording to label first. Only `Workspace.focus` sets it."""
        self.queue_head: tuple[int, ...] = ()
        """The recordings to label next. Only the review queue sets them."""
        self._lock = threading.Lock()
        self._job: Job | None = None
        self._train_next = _Training.NONE
        self._label_next = False
        self._training_s = self._user_busy_until = 0.0
        self._to_rename: set[int] = set()

    def on_tier(self, tier: int) -> "Learning":
        with self._project.changing():
            if tier not in self._tiers:
                other = Learning(self._project.on_tier(tier), self._views.on_tier(tier), self._pool, self._activities)
                other._tiers, self._tiers[tier] = self._tiers, other
            return self._tiers[tier]

    def warnings(self) -> list[str]:
        """What to know before relying on the proposals. It goes through all of them."""
        return [*(model_warnings(self.model()) if self.current else ()), *fit_warnings(self._project)]

    @property
    def method(self) -> str:
        return self._project.setting(METHOD)

    @property
    def options(self) -> Options:
        return self._project.setting(OPTIONS)

    def choose_method(self, method: str, options: Options | None = None) -> None:
        """For the next training."""
        check_method(method)
        self._project.remember(METHOD, method)
        self._project.remember(OPTIONS, dict(options or {}))

    @property
    def automatic(self) -> bool:
        """Whether the model retrains by itself after corrections, in the window."""
        return not self._project.setting(MANUAL_TRAINING)

    @automatic.setter
    def automatic(self, value: bool) -> None:
        self._project.remember(MANUAL_TRAINING, not value)

    @property
    def frozen(self) -> bool:
        """Whether existing proposals must stay as they are. Training or choosing a model on request lifts it."""
        return self._project.setting(FROZEN)

    @frozen.setter
    def frozen(self, value: bool) -> None:
        self._project.remember(FROZEN, value)

    @property
    def history(self) -> list[ModelRecord]:
        """Newest first."""
        return sorted(self._project.models.records.values(), key=lambda record: -record.id)

    @property
    def current(self) -> ModelRecord | None:
        return self._project.models.records.get(self._project.setting(MODEL))

    @property
    def base(self) -> ModelRecord | None:
        """The model that the user chose to start from. Training adapts it."""
        return self._project.models.records.get(self._project.setting(BASE_MODEL))

    def model(self, id_: int | None = None, individual: str = GENERAL) -> Model:
        """A model under its types' present names, ready to `save` for another project. By default the one in use."""
        record = self.current if id_ is None else self._project.models.records.get(id_)
        if record is None:
            raise OrtolanError("There is no such model. Label a few songs and learn from them first.")
        files = self._project.models.files(record.id)
        names = present_names(record, self._project.setting(RENAMES))
        return files.get(individual, files[GENERAL]).renamed(names)

    def use(self, id_: int) -> None:
        """Go back to a model, and stop retraining so that it stays. Follow with `refresh` or `start_labelling`."""
        if id_ not in self._project.models.records:
            raise OrtolanError(f"There is no model {id_} in this project.")
        self.automatic = False
        self._switch_to(id_)

    def start_from(self, model: Model | Path | str | None) -> None:
        """Use someone's model now, and adapt it from here on. None goes back to training from this project alone."""
        if model is None:
            self._project.remember(BASE_MODEL, 0)
            return
        model = model if isinstance(model, Model) else Model.load(model)
        record = self._store({GENERAL: model}, self._project.revision, self._project.setting(RENAMES), automatic=False)
        self._project.remember(BASE_MODEL, record.id)
        self._switch_to(record.id)

    def training_data(self) -> list[TrainingRecording]:
        return training_data(self._project, self._project.recordings())

    def train(self, progress: Progress = no_progress, automatic: bool = False) -> ModelRecord:
        """Train in a worker on the decisions as they are now, and put the result in use."""
        started = time.monotonic()
        while True:
            revision, renames, snapshot = self._project.revision, self._project.setting(RENAMES), self.training_data()
            if renames == self._project.setting(RENAMES):
                break
        base = self.model(self.base.id) if self.base else None

        def run(usable: Sequence[TrainingRecording]) -> dict[str, Model]:
            progress("Learning", 0, 0)
            return self._pool.run(train_project, usable, self.method, self.options, base, progress=progress)

        record = self._store(skipping_bad_files(run, snapshot, self._activities.report), revision, renames, automatic)
        self._training_s = time.monotonic() - started
        if not automatic or (self.automatic and not self.frozen):
            self._switch_to(record.id)
        return record

    def stale(self) -> list[Recording]:
        """The recordings that the model in use has yet to label, in the order in which it will."""
        if (record := self.current) is None:
            return []
        made_by, frozen = self._project.models.made_by, self.frozen
        waiting = []
        for recording in self._project.recordings():
            model, stamp = made_by.get(recording.id, (0, ""))
            outdated = (model != record.id or recording.id in self._to_rename) and not frozen
            if recording.usable and (outdated or stamp != recording.stamp):
                waiting.append((recording.done, model, recording))
        return [recording for *_, recording in sorted(waiting, key=lambda entry: entry[:2])]

    def refresh(self, progress: Progress = no_progress, give_way: Callable[[], bool] = lambda: False) -> None:
        """Label the stale recordings. A failure costs that recording only, and is listed among the problems."""
        waiting = {recording.id: recording for recording in self.stale()}
        if not waiting or (record := self.current) is None:
            return
        total, stamps = len(waiting), {}

        def requests() -> Iterator[LabelRequest]:
            while waiting and not give_way():
                first = self.on_screen, *self.queue_head
                id_ = next((id_ for id_ in first if id_ in waiting), next(iter(waiting)))
                del waiting[id_]
                if id_ not in first and time.monotonic() < self._user_busy_until:
                    time.sleep(_PAUSE_FOR_USER_S)
                self._to_rename.discard(id_)
                if (recording := self._project.recording(id_)).usable:
                    stamps[id_] = recording.stamp
                    yield request_for(self._project, recording)

        files = self._project.models.files(record.id)
        for id_, result in label_recordings(self._pool, files, requests(), total, progress):
            if isinstance(result, BadFile):
                self._activities.report([result])
            else:
                self._views.put_proposals(id_, StoredProposals(record.id, stamps[id_], *result))

    def make_way(self) -> None:
        """The user is at work: for a moment, label the recordings that are out of sight more slowly."""
        self._user_busy_until = time.monotonic() + _USER_BUSY_S

    def learn(self, progress: Progress = no_progress) -> ModelRecord:
        """Train, then label everything."""
        record = self.train(progress)
        self.refresh(progress)
        return record

    def start(self) -> Job:
        """`learn` in the background: the one action from labels to proposals."""
        return self._request(_Training.ASKED_FOR)

    def start_labelling(self) -> Job:
        """`refresh` in the background."""
        return self._request(_Training.NONE)

    def retrain_now(self) -> bool:
        """Start the automatic retraining without waiting for edits to pause. False if there is to be none."""
        if not (self.current and self.automatic and not self.frozen and self._project.with_syllables()):
            return False
        self._request(_Training.AUTOMATIC)
        return True

    def keep_up(self, scheduler: Scheduler) -> None:
        """From now on, retrain after corrections and label recordings as they arrive."""

        def after_edits(_: Progress) -> None:
            if not self.retrain_now():
                after_arrivals(_)

        def after_arrivals(_: Progress) -> None:
            if self.stale():
                self.start_labelling()

        def on_change(change: Change) -> None:
            if self.current is None or change.tier != self._project.tier:
                return
            if change.topics & Topic.DECISIONS:
                self.make_way()
                if change.recordings and len(change.recordings) == 1:
                    (id_,) = change.recordings
                    if awaiting_names(self._project, id_):
                        self._to_rename.add(id_)
                scheduler.ask(after_edits, max(RETRAIN_AFTER_S, self._training_s))
            if change.topics & Topic.RECORDINGS:
                scheduler.ask(after_arrivals, 0.3)

        self._project.listeners.append(on_change)

    def _request(self, train: _Training) -> Job:
        with self._lock:
            self._label_next, self._train_next = True, max(train, self._train_next)
            if self._job is None or self._job.cancelled:
                self._job = self._activities.start("Learning" if train else "Labelling", self._work)
            return self._job

    def _work(self, progress: Progress) -> None:
        with self._lock:
            job = self._job
        try:
            while True:
                with self._lock:
                    if not self._label_next or self._job is not job:
                        return self._finish(job)
                    train, self._train_next, self._label_next = self._train_next, _Training.NONE, False
                if train:
                    self.train(progress, train is _Training.AUTOMATIC)
                self.refresh(progress, give_way=lambda: self._label_next)
        except BaseException:
            with self._lock:
                self._finish(job)
            raise

    def _finish(self, job: Job | None) -> None:
        if self._job is job:
            self._job, self._train_next = None, _Training.NONE

    def _store(
        self, files: dict[str, Model], revision: int, renames: tuple[Rename, ...], automatic: bool
    ) -> ModelRecord:
        keep = {self._project.setting(MODEL), self._project.setting(BASE_MODEL)}
        return self._project.models.add(files, revision, renames, automatic, keep)

    def _switch_to(self, id_: int) -> None:
        self.frozen = False
        self._project.remember(MODEL, id_)
        self._project.tell(Change(Topic.MODELS))
