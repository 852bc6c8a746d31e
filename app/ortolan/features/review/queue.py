"""One queue over the whole project: the sounds likeliest to be wrong, each with its reason."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ortolan.core.edits import Change, EditOrigin, Place, Topic
from ortolan.core.errors import OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.core.syllables import State, Syllable
from ortolan.features.labelling.learning import Learning
from ortolan.features.review import versions
from ortolan.features.review.candidates import CandidateFinder, Candidates, join
from ortolan.features.review.items import ItemMaker, ReviewItem, find_examples
from ortolan.features.review.ranking import REASONS, Ranking, ReviewReason, rank
from ortolan.learn.evaluation.held_out import LabelError
from ortolan.project.editing.editor import Editor, check_label
from ortolan.project.project import Project
from ortolan.project.settings import REVIEWED
from ortolan.project.views import Views
from ortolan.tasks.scheduler import Scheduler

RETRAIN_EVERY = 10
"""So many answers retrain the model even if they come without a pause."""

_MOST_ERRORS = 0.8
_COUNTED_RISK = 0.1
"""Thousands of slight doubts would add up to far more errors than they hold."""
_HEAD = 60
"""The recordings of so many items are relabelled first."""
_MOST_PASSED_OVER = 200
_REMEMBERED_ANSWERS = 200
_GATHER_AT_A_TIME_S = 0.15
_LEAST_PAUSE_S, _PAUSE_PER_RANKING = 0.2, 8


class Outlook(NamedTuple):
    counts: dict[ReviewReason, int]
    expected_errors: float
    """The sum of the larger risks: the model's own guess, which only an audit can test."""
    worth_checking: int
    """How many items from the head hold most of those errors."""
    behind: bool
    """There are changes that the ranking has yet to take in."""

    @property
    def total(self) -> int:
        return sum(self.counts.values())


class Review:
    """In a script, `head` ranks afresh. After `keep_up`, the background does, and announces it as `Topic.QUEUE`."""

    def __init__(self, project: Project, views: Views, editor: Editor, learning: Learning) -> None:
        self._project, self._views, self._editor, self._learning = project, views, editor, learning
        self._finder, self._maker = CandidateFinder(project), ItemMaker(project, views)
        self._candidates: dict[int, Candidates] = {}
        self._outdated = {recording.id for recording in project.recordings()}
        self._unranked = True
        self._ranking = rank([])
        self._lock, self._ranking_lock = threading.RLock(), threading.Lock()
        self._answered: deque[Candidates] = deque(maxlen=_REMEMBERED_ANSWERS)
        self._answers_to_learn = 0
        self._skipped: dict[int, tuple[ReviewItem, ...]] = {}
        self._label_errors: dict[int, list[LabelError]] = {}
        self._scheduler: Scheduler | None = None
        self._asked = self._resting = False
        self._next_ranking = 0.0
        project.invalidators.append(self._forget)

    def head(self, count: int = 1, reason: ReviewReason | None = None) -> list[ReviewItem]:
        """The most urgent items that nobody has answered or skipped."""
        if self._scheduler is None:
            self.update()
        return list(islice(self._open_items(self._ranking, reason), count))

    def outlook(self) -> Outlook:
        if self._scheduler is None:
            self.update()
        behind = bool(self._outdated) or self._unranked or self._ranking_lock.locked()
        candidates, reasons, _ = self._ranking
        counts = dict(zip(REASONS, np.bincount(reasons, minlength=len(REASONS)).tolist(), strict=True))
        errors = np.cumsum(np.r_[0, candidates["risk"] * (candidates["risk"] >= _COUNTED_RISK)], dtype=float)
        return Outlook(counts, float(errors[-1]), int(np.searchsorted(errors, _MOST_ERRORS * errors[-1])), behind)

    def accept(self, item: ReviewItem) -> None:
        """Confirm the label that the item shows. That keeps a disputed label, and leaves a mark blank on purpose.

        Of two versions, it keeps this project's.
        """
        if item.other:
            own = item.syllables[0]
            self._answer("Keep", item, [] if own.id else [own._replace(state=State.REJECTED)])
            return
        if not all(each.label or each.marked for each in item.syllables):
            raise OrtolanError("There is no label to accept. Type one.")
        answers = [
            each._replace(state=State.CONFIRMED) if each.label else each._replace(pinned=True)
            for each in item.syllables
        ]
        self._answer("Accept", item, answers)

    def take_other(self, item: ReviewItem) -> None:
        """Of two versions, store the other person's."""
        if item.other is None:
            raise OrtolanError("There is no other version of this sound.")
        with self._editor.drafting("Take the other version", EditOrigin.ACCEPTED) as draft:
            if not self.is_open(item):
                raise OrtolanError("That difference is settled already. Undo returns to it.")
            versions.take(draft, item.recording, item.other)
            draft.place = item.place

    def relabel(self, item: ReviewItem, label: str) -> None:
        check_label(label)
        answers = [each._replace(state=State.CONFIRMED, label=label) for each in item.syllables]
        self._answer(f"Label {label}", item, answers)

    def reject(self, item: ReviewItem) -> None:
        answers = [each._replace(state=State.REJECTED, label="") for each in item.syllables]
        self._answer("Not a syllable", item, answers)

    def skip(self, item: ReviewItem) -> None:
        """Leave it unanswered, and out of `head` until `unskip` or the project's closing."""
        if not self.is_skipped(item):
            self._skipped[item.recording] = *self._skipped.get(item.recording, ()), item

    def is_skipped(self, item: ReviewItem) -> bool:
        return any(map(item.is_same_sound, self._skipped.get(item.recording, ())))

    def unskip(self) -> None:
        self._skipped = {}

    @property
    def skipped(self) -> int:
        return sum(map(len, self._skipped.values()))

    def is_open(self, item: ReviewItem) -> bool:
        """Whether it still awaits an answer, whatever the model has come to think of it."""
        return self._maker.is_open(item)

    def examples(self, individual: str = "", count: int = 8) -> dict[str, list[Place]]:
        """Renditions of each type to compare an item with: people's, from whole songs first, else sure proposals."""
        return find_examples(self._project, self._views, individual, count)

    def note_label_errors(self, label_errors: Iterable[LabelError]) -> int:
        """Queue the labels that a held-out test disputes, and count them. A model agrees with its training data."""
        ids, found = {one.path: one.id for one in self._project.recordings()}, defaultdict(list)
        for label_error in label_errors:
            if label_error.recording in ids and label_error.label:
                found[ids[label_error.recording]].append(label_error)
        with self._lock:
            touched, self._label_errors = frozenset({*self._label_errors, *found}), dict(found)
        self._forget(Change(Topic.DERIVED, touched))
        return sum(map(len, found.values()))

    def update(self, progress: Progress = no_progress) -> None:
        """Bring the ranking up to date now."""
        with self._ranking_lock:
            total = len(self._outdated)
            while self._outdated:
                progress("Ranking", total - len(self._outdated), total)
                self._gather_one()
            self._rank()

    def keep_up(self, scheduler: Scheduler) -> None:
        """From now on, rank in the background, and have the model relabel the head of the queue first."""
        with self._lock:
            self._scheduler, self._resting = scheduler, False
            self._ask()

    def rest(self) -> None:
        """Until the next `keep_up`, leave the ranking as it is: nobody is looking, and it would slow other work."""
        self._resting = True

    def _answer(self, title: str, item: ReviewItem, answers: list[Syllable]) -> None:
        with self._editor.drafting(title, EditOrigin.ACCEPTED if title == "Accept" else EditOrigin.TYPED) as draft:
            decided = self._editor.decide_in(draft, item.recording, answers)
            if item.other:
                versions.drop(draft, item.recording, item.other)
            if answers and not decided:
                raise OrtolanError("That sound has been decided in another way since it was shown.")
            draft.check(item.recording, decided or [item.span], REVIEWED)
            if blanks := [each.span for each in answers if each.state is State.UNLABELLED]:
                draft.check(item.recording, blanks)  # Elsewhere a segment without a label still awaits one.
            draft.place = item.place
            with self._lock:
                self._answered.append(item.candidate)
        skipped = self._skipped.get(item.recording, ())
        self._skipped[item.recording] = tuple(each for each in skipped if not each.is_same_sound(item))
        self._answers_to_learn += 1
        if self._scheduler and self._answers_to_learn >= RETRAIN_EVERY:
            self._answers_to_learn = 0
            self._scheduler.ask(self._retrain)

    def _retrain(self, _: Progress) -> None:
        self._learning.retrain_now()

    def _open_items(self, ranking: Ranking, reason: ReviewReason | None) -> Iterator[ReviewItem]:
        candidates, reasons, outliers = ranking
        places: Any = range(len(candidates)) if reason is None else np.flatnonzero(reasons == REASONS.index(reason))
        passed_over = 0
        for index in places:
            candidate = candidates[index : index + 1]
            if item := self._maker.make(candidate, REASONS[reasons[index]], outliers):
                if not self.is_skipped(item):
                    yield item
            elif (passed_over := passed_over + 1) > _MOST_PASSED_OVER:
                return  # Much has changed since the ranking, and the next one is on its way.

    def _forget(self, change: Change) -> None:
        ids = {one.id for one in self._project.recordings()} if change.recordings is None else change.recordings
        if ids:
            with self._lock:
                self._outdated |= ids
                self._ask()

    def _ask(self) -> None:
        # Asking again would put the scheduled call off, and a long relabelling asks all the time.
        if self._scheduler and not (self._asked or self._resting):
            self._asked = True
            self._scheduler.ask(self._catch_up, max(self._next_ranking - time.monotonic(), 0))

    def _catch_up(self, progress: Progress) -> None:
        assert self._scheduler
        with self._ranking_lock:
            self._asked, deadline = False, time.monotonic() + _GATHER_AT_A_TIME_S
            while self._outdated and time.monotonic() < deadline:
                self._gather_one()
                time.sleep(0)  # Lets the window take the lock.
            if self._outdated:
                self._ask()
        self._scheduler.ask(self._rerank)

    def _rerank(self, progress: Progress) -> None:
        started = time.monotonic()
        with self._ranking_lock:
            self._rank()
        now = time.monotonic()
        self._next_ranking = now + max(_LEAST_PAUSE_S, _PAUSE_PER_RANKING * (now - started))
        self._learning.queue_head = tuple(dict.fromkeys(self._ranking.candidates["recording"][:_HEAD].tolist()))
        self._project.tell(Change(Topic.QUEUE))

    def _gather_one(self) -> None:
        project = self._project
        with self._lock:
            id_, self._unranked = self._outdated.pop(), True
        # A change from here on makes it outdated again.
        if not project.recording(id_).usable:
            self._candidates.pop(id_, None)
            return
        (recording, table), derived = self._views.snapshot(id_), self._views.derived(id_)
        model = project.models.records.get(project.models.made_by.get(id_, (0,))[0])

        def unseen() -> list[int]:
            return project.store.events.written_after(project.layer(id_), model.revision if model else 0)

        label_errors = self._label_errors.get(recording.id, ())
        found = self._finder.candidates(recording, table, derived, unseen, label_errors)
        if others := versions.waiting(project, id_):
            found = join([found, self._finder.of_versions(id_, others)])
        self._candidates[id_] = found

    def _rank(self) -> None:
        if self._unranked:
            with self._lock:
                self._unranked, answered = False, join(self._answered)
            parts = [self._candidates[one.id] for one in self._project.recordings() if one.id in self._candidates]
            self._ranking = rank(parts, answered)
