from types import SimpleNamespace

import pytest

from ortolan.analysis.conditions import parse_condition
from ortolan.core.errors import OrtolanError

TAGS = [{"context": "directed", "drug": "1,5 mg"}, {"context": "alone"}, {"context": "directed"}, {}]
SOURCES = [SimpleNamespace(path="x.wav", day=f"2024-05-0{day}", tags=tags) for day, tags in enumerate(TAGS, 1)]


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("Context = Directed", "13"),
        ("female=context=directed", "13"),
        ("context=directed,context=alone", "123"),
        ("2024-05-02..2024-05-04, context=directed", "3"),
        ("context=directed,drug=", "3"),
        ("drug=1,5 mg", "1"),
        ("drug=2024-05-04", "4"),
    ],
)
def test_tags(text, days):
    assert "".join(one.day[-1] for one in filter(parse_condition(text, SOURCES).holds, SOURCES)) == days


def test_a_wrong_value_lists_the_tags():
    with pytest.raises(OrtolanError, match="context=alone, context=directed"):
        parse_condition("context=direct", SOURCES)
