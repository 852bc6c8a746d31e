"""Users' text as file names that are safe and distinct on every system."""

import hashlib
import re

_RESERVED = re.compile(r"con|prn|aux|nul|(com|lpt)\d")
_LONGEST = 24


def safe_name(text: str) -> str:
    """Different texts get names that differ even where letter case is ignored, whatever other texts there are."""
    if re.fullmatch(rf"[a-z0-9_]{{1,{_LONGEST}}}", text) and not _RESERVED.fullmatch(text):
        return text
    if re.fullmatch("[A-Z]", text):
        return f"{text}-upper"
    digest = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:8]
    return f"{readable(text)[:_LONGEST]}-{digest}"


def readable(text: str) -> str:
    """Only letters, digits and underscores, so no separator, dot or device name's colon."""
    return re.sub(r"\W+", "_", text)
