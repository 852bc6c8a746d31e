"""The queue: one item on screen, which stays until the user moves on, however the rest are reordered."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShowEvent

from ortolan.api.workspace import Workspace
from ortolan.core.edits import Change, Place, Topic
from ortolan.core.project_syllables import band_of
from ortolan.core.spans import shared_s
from ortolan.core.syllable_table import CONFIRMED
from ortolan.core.syllables import State
from ortolan.features.review.items import ReviewItem
from ortolan.features.review.queue import Outlook
from ortolan.features.review.ranking import REASONS, ReviewReason
from ortolan.gui.context import Context
from ortolan.gui.keyboard import native
from ortolan.gui.review import wording
from ortolan.gui.review.comparison import Guess, GuessComparison
from ortolan.gui.review.label_errors import LabelErrorSearch
from ortolan.gui.review.mode import Mode
from ortolan.gui.review.upcoming import Upcoming
from ortolan.gui.views.track import Region, find
from ortolan.gui.views.types import Example, example_at
from ortolan.gui.widgets import button, choice, column, delayed, label
from ortolan.project.overlay import compete

_LISTED = 40
_REMEMBERED = 500
_AHEAD_MS = 30


class QueueMode(Mode):
    audit_wanted = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context, highlight_opacity=0.0)
        self._review, self._track = context.workspace.review, self.item_view.lanes.track
        self.item: ReviewItem | None = None
        self._head: list[ReviewItem] = []
        self._seen: list[ReviewItem] = []
        self._outlook: Outlook | None = None
        self._individual: str | None = None
        self.comparison = GuessComparison(context.types)
        self.list = Upcoming(context)
        self.total, self.hint = label(role="strong"), label(role="muted", wrap=True)
        self.filter = choice(["All reasons", *(reason.capitalize() for reason in REASONS)])
        self.unskip_button = button("", self._unskip, "link")
        self.label_errors = LabelErrorSearch(context)
        self.accept_button = button("Accept", self.accept, "primary")
        self.reject_button, skip = button("Not a syllable  (Del)", self.reject), button("Skip  (Tab)", self.skip)
        self.other_button = button(native("Take theirs  (Shift+Enter)"), self.take_other)
        answers = self.accept_button, self.other_button, self.reject_button, skip
        self.lay_out(self.comparison, *answers, button("Play", self.item_view.play))
        self.side.setLayout(
            column(self.total, self.hint, self.filter, self.list, self.unskip_button, self.label_errors.button)
        )
        self.item_view.lanes.envelope.hide()
        self.unskip_button.hide()
        self.list.pressed.connect(self._jump)
        self.filter.currentIndexChanged.connect(self._refilter)
        self.comparison.chosen.connect(self._choose)
        self.comparison.played.connect(
            lambda example, band_hz: context.player.play(example.sound, example.span, band_hz)
        )
        self._ahead = delayed(self, self._work_ahead, _AHEAD_MS)
        self._show(None)

    def refresh(self, change: Change) -> None:
        item, topics = self.item, change.topics
        if topics & (Topic.ACTIVITY | Topic.MODELS):
            self.label_errors.start_if_due()
        if item and change.recordings is None and not self._review.is_open(item):
            self._advance()  # It was settled in another tab.
        elif item and topics & (Topic.DECISIONS | Topic.RECORDINGS | Topic.SETTINGS):
            self.item_view.refresh()
        if topics & (Topic.MODELS | Topic.SETTINGS) or (topics & Topic.COUNTS and not self.comparison.examples):
            self._fetch_examples()
        if topics & Topic.QUEUE or (item is None and topics & Topic.ACTIVITY):
            self._fetch()

    def showEvent(self, event: QShowEvent) -> None:
        self._review.keep_up(self.workspace.scheduler)

    def hideEvent(self, event: QHideEvent) -> None:
        self._review.rest()

    def accept(self) -> None:
        self._answer(self._review.accept)

    def label(self, name: str) -> None:
        if self.item and len(self.item.syllables) > 1 and self._track.selected_span == self.item.span:
            self.context.say(native("Click the sound that should get this label, or press Enter to confirm them all."))
            return
        self._answer(lambda item: self._review.relabel(item, name))
        if name not in self.context.types.by_name:
            self.context.renew_types()

    def take_other(self) -> None:
        item = self.item
        if item and self.item_view.can_be_judged() and self.context.attempt(lambda: self._review.take_other(item)):
            self.context.renew_types()
            self._advance()

    def show_first(self) -> None:
        """Leave the item on screen for whatever is most urgent now."""
        self.filter.setCurrentIndex(0)
        self._refilter()

    def reject(self) -> None:
        self._answer(self._review.reject)

    def skip(self) -> None:
        if self.item:
            if self._review.is_open(self.item):
                self._review.skip(self.item)
            self._advance()
            self._fetch()

    def back(self) -> None:
        if self._seen:
            self._return(self._seen.pop())
        else:
            self.context.say("This is the first item.")

    def return_to(self, place: Place) -> bool:
        """An undone answer puts its item back on screen, and a redone one moves on."""
        self.item_view.refresh()
        for index, item in reversed(list(enumerate([*self._seen, self.item]))):
            if item and item.recording == place.recording and shared_s(item.span, place.span):
                del self._seen[index : index + 1]
                self._return(item)
                if not self._review.is_open(item) and self._unsettled() is None:
                    self._advance()
                return True
        return self.item is not None and self.item.recording == place.recording

    def _choose(self, guess: Guess) -> None:
        if not guess.sound:
            self.label(guess.name)
        elif guess is self.comparison.guesses[0]:
            self.accept()
        else:
            self.take_other()

    def _return(self, item: ReviewItem) -> None:
        if self.item and self.item is not item:
            self._head = [self.item, *(each for each in self._head if each.place != self.item.place)]
        self._show(item)

    def _answer(self, give: Callable[[ReviewItem], Any]) -> None:
        """It goes to the selection, which is the item unless the user has turned to a neighbour or split it."""
        if (item := self.item) is None or not self.item_view.can_be_judged():
            return
        if not (chosen := self._track.selection):
            self._select_item(item)
            self.context.say("Nothing was selected, so nothing changed.")
            return
        span = chosen[0].onset_s, chosen[-1].offset_s
        if len(chosen) > 1:  # The corrections that were made within a stretch stand.
            chosen = [each for each in chosen if each.state is State.PROPOSED] or chosen
        answered = item._replace(span=span, syllables=tuple(chosen))
        if not answered.is_same_sound(item):
            answered = answered._replace(other=None)
        if not self.context.attempt(lambda: give(answered)):
            return
        if span == item.span and answered.is_same_sound(item):
            self._advance()
            return
        self.item_view.refresh()
        if self._review.is_open(item):
            self._select_item(item)
        elif (index := self._unsettled()) is not None:
            self._track.select(index)
        else:
            self._advance()

    def _unsettled(self) -> int | None:
        """The first syllable within the item that still awaits an answer."""
        if self.item is None:
            return None
        table, span = self._track.table, self.item.span
        near = range(len(table))[table.touching(span)]
        waiting = (i for i in near if table.rows["state"][i] < CONFIRMED and shared_s(self._track.span_of(i), span))
        return next((i for i in waiting if not self.item.other and compete(table[i], self.item.syllables[0])), None)

    def _advance(self) -> None:
        if left := self.item:
            self._seen = [*self._seen[-_REMEMBERED:], left]
            self._head = [each for each in self._head if each.place != left.place]
        while self._head and (self._review.is_skipped(self._head[0]) or not self._review.is_open(self._head[0])):
            del self._head[0]
        self._show(next(iter(self._head or self._review.head(1, self._reason)), None))

    def _show(self, item: ReviewItem | None) -> None:
        self.item = item
        self.setCurrentWidget(self.empty if item is None else self.work)
        self._relist()
        if item is None:
            return
        is_open = self._review.is_open(item)
        self.item_view.present(item.place, item.shown_in, item.other)
        self._select_item(item)
        self.title.setText(wording.title(item) if is_open else "Answered")
        self.explanation.setText(item.explanation if is_open else "A key changes the answer, and Tab moves on.")
        self.caption.setText(self.item_view.caption)
        self.comparison.present_item(self.workspace, item)
        self.other_button.setVisible(item.other is not None)
        self.accept_button.setText(f"{wording.acceptance(item, is_open)}  ({native('Enter')})")
        if self.workspace.recording(item.recording).individual != self._individual:
            self._fetch_examples()
        self._ahead.start()

    def _select_item(self, item: ReviewItem) -> None:
        table = self._track.table
        first, last = (find(table, _region(item, end)) for end in (0, -1))
        if first is not None:
            self._track.select(first)
            self._track.select(last, extend=True)

    def _relist(self) -> None:
        item, outlook, skipped = self.item, self._outlook, self._review.skipped
        self.list.set_items([item, *(each for each in self._head if not each.is_same_sound(item))] if item else [])
        self.unskip_button.setText(f"Bring back {skipped:,} skipped")
        self.unskip_button.setVisible(bool(skipped))
        if outlook:
            for line, text in zip((self.total, self.hint), wording.summary(outlook), strict=True):
                line.setText(text)
        if self.workspace.learning.frozen:
            self.hint.setText("The audit has frozen the proposals, so answers do not retrain the model for now.")
        self.hint.setVisible(bool(self.hint.text()))
        if item is None:
            self._explain_emptiness()
        else:
            self.advise(wording.advice(item, filtered=self._reason is not None))

    def _explain_emptiness(self) -> None:
        say, outlook, learning = self.empty.say, self._outlook, self.workspace.learning
        self.advise("")
        if outlook is None or (outlook.behind and learning.current and not self.workspace.activities.current):
            say("Putting the doubts in order…")
        elif self._reason is not None:
            say(
                f"No item is left for “{self._reason}”", "", "Show all reasons", partial(self.filter.setCurrentIndex, 0)
            )
        elif self._review.skipped:
            say("Only skipped items are left", "", "Bring them back", self._unskip)
        elif activity := self.workspace.activities.current:
            say("Nothing to review right now", f"{activity.stage}… New doubts will appear here.")
        elif learning.current is None:
            text = "Label three songs and press Learn and label. The model’s doubts then queue up here."
            say("Nothing to review yet", text, "Go to Label", partial(self.context.open_tab, "Label"))
        else:
            text = "An audit checks random stretches, and tells how many errors are left that the model cannot see."
            say("No doubts are left", text, "Go to the audit", self.audit_wanted.emit)
            self.advise("audit the labels, or export them.")

    @property
    def _reason(self) -> ReviewReason | None:
        return REASONS[self.filter.currentIndex() - 1] if self.filter.currentIndex() else None

    def _fetch(self) -> None:
        review, reason = self._review, self._reason
        self.context.threads.run(
            lambda: (review.outlook(), review.head(_LISTED, reason)), self._take, replaces="review queue"
        )

    def _take(self, fetched: tuple[Outlook, list[ReviewItem]]) -> None:
        self._outlook, head = fetched
        answered = [each for each in self._seen[-3:] if not self._review.is_open(each)]
        self._head = [
            each for each in head if not (self._review.is_skipped(each) or any(map(each.is_same_sound, answered)))
        ]
        for index, reason in enumerate(REASONS, 1):
            self.filter.setItemText(index, f"{reason.capitalize()} ({self._outlook.counts[reason]:,})")
        if self.item is None:
            self._advance()
        else:
            self._relist()
            self._ahead.start()

    def _fetch_examples(self) -> None:
        if self.item:
            self._individual = self.workspace.recording(self.item.recording).individual
            find = partial(_examples, self.workspace, self._individual)
            self.context.threads.run(find, self.comparison.set_examples, replaces="review examples")

    def _work_ahead(self) -> None:
        for following in self.list.items[1:2]:
            self.item_view.work_ahead(following.place)

    def _jump(self, row: int) -> None:
        if row and self.item:
            self._return(self.list.items[row])

    def _refilter(self) -> None:
        self._head, self._outlook = [], None
        self._show(None)
        self._fetch()

    def _unskip(self) -> None:
        self._review.unskip()
        self._fetch()


def _region(item: ReviewItem, index: int) -> Region:
    return Region(item.syllables[index].span, band_of(item.rows[index]), item.syllables[index].channel)


def _examples(workspace: Workspace, individual: str) -> dict[str, list[Example]]:
    found = workspace.review.examples(individual, count=12)
    return {
        name: list(filter(None, (example_at(workspace, each) for each in places))) for name, places in found.items()
    }
