"""A user's pattern that says which parts of a recording's path are its time and its tags."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from ortolan.core.errors import OrtolanError
from ortolan.io.audio.recording_time import MONTHS, full_year

MAX_CHARACTERS = 300
_CODES = {"Y": r"\d{4}", "b": "|".join(MONTHS), "j": r"\d{3}"} | dict.fromkeys("ymdHMS", r"\d\d")
_TOKEN = re.compile(r"%.?|\{[^{}/]*\}|.", re.DOTALL)


class NameFields(NamedTuple):
    time: datetime | None
    tags: dict[str, str]


class NamePattern:
    """Such as `{context}/{bird}_%y%m%d_%H%M%S`: `{name}` is a tag, `*` is anything, and `%` starts a part of the time.

    It is laid against the end of the path, without the extension. Other text may come before and after it in a name.
    """

    def __init__(self, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise OrtolanError(f"A name pattern can have at most {MAX_CHARACTERS} characters.")
        self.tags: list[str] = []
        self._codes: set[str] = set()
        self._extension = re.search(r"\.(wave?|flac|cbin|mp3|ogg|aiff?)$", text, re.IGNORECASE)
        parts = text[: self._extension and self._extension.start()].replace("\\", "/").strip("/").split("/")
        self._levels = len(parts)
        self._regex = re.compile("/".join(map(self._translate, parts)), re.IGNORECASE)
        if not (self.tags or self._codes):
            raise OrtolanError("The pattern gives neither a time nor a tag. An example is {bird}_%y%m%d_%H%M%S.")
        has_day = "j" in self._codes or ("d" in self._codes and self._codes & {"m", "b"})
        if self._codes & set("Yymbdj") and not (has_day and self._codes & {"Y", "y"}):
            raise OrtolanError("The pattern needs the whole date or none of it: %Y or %y, with %m and %d.")
        if self._codes & {"M", "S"} and "H" not in self._codes:
            raise OrtolanError("The pattern has %M (minutes) or %S, but no %H. The month is %m.")

    @property
    def gives_time(self) -> bool:
        return bool(self._codes)

    def read(self, path: str, otherwise: datetime) -> NameFields | None:
        """None if the path does not fit. A date or clock time that the pattern leaves out is that of `otherwise`."""
        if not (match := self._regex.fullmatch("/".join(path.rpartition(".")[0].split("/")[-self._levels :]))):
            return None
        tags = {name: value for index, name in enumerate(self.tags) if (value := match[f"tag{index}"].strip())}
        with suppress(ValueError, OverflowError):
            return NameFields(_time(match.groupdict(), otherwise) if self._codes else None, tags)
        return None

    def _translate(self, part: str) -> str:
        """Each wildcard stops for good where the fixed text after it first fits, so no name takes long to refuse."""
        runs = [["[^/]*?", r"(?<!\d)" if part.startswith("%") else ""]]
        for index, token in enumerate(_TOKEN.findall(part)):
            if token == "*" or (token[0] == "{" and len(token) > 1):
                if index and len(runs[-1]) == 1:
                    raise OrtolanError(f"In the pattern, nothing says where {token} starts. Put a separator before it.")
                runs = [*(runs if index else []), ["[^/]*?" if token == "*" else self._tag(token[1:-1].strip())]]
            elif token in "{}":
                raise OrtolanError("A brace in the pattern has no partner. Write a tag as {name}.")
            else:
                runs[-1].append(self._code(token[1:]) if token[0] == "%" else re.escape(token))
        if len(runs[-1]) > 1:
            runs.append(["[^/]*"])
        return "".join(f"(?>{''.join(run)})" for run in runs[:-1]) + runs[-1][0]

    def _tag(self, name: str) -> str:
        if not name or name in self.tags:
            raise OrtolanError("Each tag in the pattern needs a name of its own, as in {bird}_{context}.")
        self.tags.append(name)
        return f"(?P<tag{len(self.tags) - 1}>[^/]+?)"

    def _code(self, code: str) -> str:
        if code == "%":
            return "%"
        if code not in _CODES or code in self._codes:
            known = " ".join(f"%{each}" for each in sorted(_CODES, key="YymbdjHMS".index))
            raise OrtolanError(f"%{code} is unknown, or is in the pattern twice. The codes are {known}.")
        self._codes.add(code)
        return f"(?P<{code}>{_CODES[code]})"


@lru_cache(maxsize=8)
def name_pattern(text: str) -> NamePattern:
    return NamePattern(text)


def _time(found: dict[str, str], time: datetime) -> datetime:
    if "Y" in found or "y" in found:
        year = int(found["Y"]) if "Y" in found else full_year(found["y"])
        if "j" in found:
            day = datetime(year, 1, 1) + timedelta(int(found["j"]) - 1)
        else:
            month = int(found["m"]) if "m" in found else MONTHS.index(found["b"].lower()) + 1
            day = datetime(year, month, int(found["d"]))
        time = datetime.combine(day, time.time())
    if "H" in found:
        hour, minute, second = (int(found.get(code, 0)) for code in "HMS")
        time = time.replace(hour=hour, minute=minute, second=second, microsecond=0)
    return time
