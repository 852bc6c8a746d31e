"""What the queue says of itself, and of the item on screen."""

from ortolan.core.wording import counted
from ortolan.features.review.items import ReviewItem
from ortolan.features.review.queue import Outlook
from ortolan.features.review.ranking import ReviewReason
from ortolan.gui.keyboard import native

_LOW_RISK = 0.02


def summary(outlook: Outlook) -> tuple[str, str]:
    """The errors come first, since a long queue is mostly sounds that are right."""
    if not outlook.total:
        return "No items", ""
    if differences := outlook.counts[ReviewReason.TWO_VERSIONS]:
        return f"{counted(differences, 'difference')} to settle", "Both versions are kept until you choose."
    if not (errors := round(outlook.expected_errors)):
        return "Probably no error is left", "What follows is only slightly doubtful."
    where = f"Most are within the next {counted(outlook.worth_checking, 'item')}."
    return f"Perhaps {counted(errors, 'error')} to find", where if errors > 1 else ""


def title(item: ReviewItem) -> str:
    """Confidence is low only where the Label tab flags it too. The queue also holds proposals that are fairly sure."""
    slight = item.reason is ReviewReason.LOW_CONFIDENCE and not item.syllables[0].is_doubtful
    return "Slight doubt" if slight else item.reason.capitalize()


def advice(item: ReviewItem, filtered: bool) -> str:
    if item.other:
        return native("press Enter to keep this version, Shift+Enter to take theirs, or type another label.")
    if item.reason is ReviewReason.MARK:
        return "type this sound’s label, or press Delete if it is no syllable."
    if item.risk < _LOW_RISK and not filtered:
        return native("what is left is mostly right. An audit (Ctrl+U) tells whether you can stop.")
    return native("press Enter to accept, type the right label, or press Delete if it is no syllable.")


def acceptance(item: ReviewItem, is_open: bool) -> str:
    """What Enter does."""
    if item.other or item.reason is ReviewReason.DISPUTED_LABEL or not is_open:
        return "Keep"
    return "Leave unnamed" if item.reason is ReviewReason.MARK else "Accept"
