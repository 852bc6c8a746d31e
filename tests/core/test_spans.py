from hypothesis import given, settings
from hypothesis import strategies as st

from ortolan.core import spans

a_span = st.tuples(st.integers(0, 30), st.integers(0, 30)).map(sorted).map(tuple)


def cells(many):
    return {cell for start, stop in many for cell in range(start, stop)}


@settings(derandomize=True, deadline=None)
@given(a_span, st.lists(a_span, max_size=6))
def test_arithmetic_agrees_with_sets(span, many):
    merged = spans.union(many)
    assert cells(merged) == cells(many) and spans.length(merged) == len(cells(many))
    assert cells(spans.intersect(span, merged)) == cells([span]) & cells(many)
    assert cells(spans.subtract(span, merged)) == cells([span]) - cells(many)
    assert spans.contains(merged, span[0] + 0.5) == (span[0] in cells(many))
