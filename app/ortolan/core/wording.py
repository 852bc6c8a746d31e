"""Phrases that messages in every layer share."""


def counted(number: int, noun: str, ending: str = "s") -> str:
    return f"{number:,} {noun}{ending * (number != 1)}"


def confidence_text(probability: float) -> str:
    """Rounded down, so that a doubtful 0.897 never reads as 90%, and no guess as certain."""
    whole = min(int(round(100 * float(probability), 2)), 99)
    return f"{whole}%" if whole else "<1%"
