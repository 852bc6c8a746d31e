"""Phrases that messages in every layer share."""


def counted(number: int, noun: str, ending: str = "s") -> str:
    return f"{number:,} {noun}{ending * (number != 1)}"
