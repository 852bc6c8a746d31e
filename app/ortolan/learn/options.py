"""A description of a method's settings, from which the command line and the Models tab offer them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ortolan.core.errors import OrtolanError

_TRUTHS = {"yes": True, "true": True, "on": True, "1": True, "no": False, "false": False, "off": False, "0": False}


class Option(NamedTuple):
    """One setting. It is left out of a method's options unless the user chooses a value."""

    name: str
    title: str
    help: str
    kind: type[str | int | float | bool] = str
    choices: Mapping[str, str] | None = None
    """For text, each allowed value with its title."""

    def parse(self, value: object) -> Any:
        """The value as JSON data, from that or from what a user typed."""
        text = str(value).strip().lower()
        if self.kind is bool:
            if text in _TRUTHS:
                return _TRUTHS[text]
            wanted = "yes or no"
        elif self.choices is not None:
            if text in self.choices:
                return text
            wanted = f"one of {', '.join(self.choices)}"
        else:
            try:
                if math.isfinite(number := float(text.replace(",", "."))) and self.kind(number) == number:
                    return self.kind(number)
            except ValueError:
                pass
            wanted = "a whole number" if self.kind is int else "a number"
        raise OrtolanError(f"The option {self.name} must be {wanted}, not {value!r}.")


def parse_options(described: Sequence[Option], options: Mapping[str, object]) -> dict[str, Any]:
    by_name = {option.name: option for option in described}
    for name in options.keys() - by_name.keys():
        known = f"Its options are {', '.join(by_name)}." if by_name else "It has none."
        raise OrtolanError(f"This method has no option called {name!r}. {known}")
    return {name: by_name[name].parse(value) for name, value in options.items()}
