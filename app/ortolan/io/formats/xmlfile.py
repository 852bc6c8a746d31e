"""XML from other programs, read a piece at a time and within limits."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from html import escape
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from ortolan.io.formats.base import SourceFile

MAX_DEPTH = 32
MAX_TAG_CHARACTERS = 1 << 20
START = '<?xml version="1.0" encoding="UTF-8"?>\n'
_FEED_CHARACTERS = 1 << 12
"""Few, so that elements are gone before the garbage collector takes them for long-lived and rescans everything."""
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\r\ufffe\uffff]")


def has_root(source: SourceFile, tag: str) -> bool:
    return source.text[:200].lstrip().startswith("<") and re.search(rf"<{tag}[\s>/]", source.text[:4000]) is not None


def spell(text: str) -> str:
    return _NOT_IN_XML.sub("_", text)


@lru_cache(maxsize=1024)
def escaped(text: str) -> str:
    """For an element's text or a quoted attribute."""
    return escape(spell(text)).replace("\n", "&#10;").replace("\t", "&#9;")


def elements(source: SourceFile, tags: Collection[str]) -> Iterator[Element]:
    """Those with these tags, each cleared after its turn, so that memory does not hold the whole tree."""
    text = source.text.lstrip()
    if "<!ENTITY" in text or re.search(r"<!DOCTYPE(?!\s+[\w-]+\s*>)", text):
        raise source.bad(
            "declares a DOCTYPE or entities, which an annotation has no use for and Ortolan does not expand"
        )
    parser: XMLPullParser = XMLPullParser(("start", "end"))
    depth = last_tag = 0
    try:
        for start in range(0, len(text), _FEED_CHARACTERS):
            if start - last_tag > MAX_TAG_CHARACTERS:
                raise source.bad(f"has a tag or text of over {MAX_TAG_CHARACTERS:,} characters, the limit")
            parser.feed(text[start : start + _FEED_CHARACTERS])
            for event, element in parser.read_events():  # type: ignore[misc]
                if event == "start":
                    depth, last_tag = depth + 1, start
                    if depth > MAX_DEPTH:
                        raise source.bad(f"is nested more than {MAX_DEPTH} deep, the limit")
                else:
                    depth -= 1
                    if isinstance(element, Element) and element.tag in tags:
                        yield element
                        element.clear()
        parser.close()
    except ParseError as error:
        raise source.bad(f"is damaged or cut short as XML: {error}") from None
