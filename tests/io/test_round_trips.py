"""Whatever is exported comes back, in every format."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ortolan.core.spans import WHOLE, union
from ortolan.core.syllables import State, Syllable
from ortolan.io.export.manifest import MANIFEST_NAME
from ortolan.io.export.writing import write_annotations
from ortolan.io.formats.registry import FORMATS
from ortolan.io.importing.reading import Catalogue, read_annotation_file
from tests.support.annotations import INFO, WRITABLE, confirmed, export, item, proposed, read, rows
from tests.support.exports import losses

AWKWARD = ["01", "1", "NA", "NA_", "é", " ", "=1+1", "<b>", "-", "--", "0", "a b", " a", "a\tb", "a\nb", "a\r\nb", "\\"]
AWKWARD += [
    '"',
    '"a"',
    '"a,b"',
    "'",
    "a,b",
    "a;b",
    "#",
    "!",
    ".",
    "///",
    "\\101",
    "[1]",
    "歌",
    "\ufeff",
    "\u2028",
    "\0",
]
labels = st.sampled_from(AWKWARD) | st.text(min_size=1, max_size=4)


@st.composite
def recordings(draw, path):
    rate_hz = draw(st.sampled_from([8000, 32000, 44100, 384000]))
    frames = st.integers(0, 10 * rate_hz)
    syllables = []
    # Onsets lie apart, since a proposal is known again by its times to a tenth of a millisecond.
    for step in draw(st.lists(st.integers(0, 200), max_size=6, unique=True)):
        onset = step * rate_hz // 25 + draw(st.integers(0, 3))
        offset = onset + draw(st.sampled_from([0, 1, rate_hz // 25]) | st.integers(0, rate_hz))
        state = draw(st.sampled_from(State))
        label = "" if state is State.UNLABELLED else draw(labels)
        confidence = draw(st.integers(0, 10_000)) / 10_000 if state is State.PROPOSED else None
        syllables.append(Syllable(onset / rate_hz, offset / rate_hz, label, state, confidence))
    spans = [(a / rate_hz, b / rate_hz) for a, b in draw(st.lists(st.tuples(frames, frames), max_size=2))]
    checked = draw(st.sampled_from([union(spans), (WHOLE,)]))
    return item(sorted(syllables), path, checked, INFO._replace(rate_hz=rate_hz, frames=10 * rate_hz))


def to_the_sample(annotation, rate_hz):
    return [(round(row.onset_s * rate_hz), round(row.offset_s * rate_hz), *row[2:5]) for row in annotation.syllables]


@pytest.mark.parametrize("format", WRITABLE)
@settings(max_examples=40, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    recordings("day 1/é, x.wav"),
    st.sampled_from(["day 2/é, x.wav", "day 1/é, x.flac", "y.138.cbin"]).flatmap(recordings),
)
def test_round_trip(format, first, second):
    with tempfile.TemporaryDirectory() as folder:
        catalogue = Catalogue(Path(folder), {each.path: each.info for each in (first, second)})
        readings = [read_annotation_file(file, catalogue) for file in export(format, [first, second], Path(folder))]
    assert all(reading.own_export and not reading.questions and not reading.unpaired for reading in readings)
    found = {path: annotation for reading in readings for path, annotation in reading.annotations.items()}
    for each in (first, second):
        assert to_the_sample(found[each.path], each.info.rate_hz) == to_the_sample(each.annotation, each.info.rate_hz)
        assert found[each.path].checked == each.annotation.checked


@pytest.mark.parametrize("format", WRITABLE)
def test_labels_are_text_and_any_change_is_announced(format, tmp_path):
    texts = ["01", "NA", "é", " ", "a b", "=1+1", "<b>", 'say "a", b']
    song = item([confirmed(index, index + 0.5, text) for index, text in enumerate(texts)])
    (file,) = export(format, [song], tmp_path)
    (tmp_path / MANIFEST_NAME).unlink()
    reading = read(file)
    assert reading.format == FORMATS[format].recognised_as
    said = " ".join(losses(format, [song]))
    for text, (*_, found) in zip(texts, rows(reading), strict=True):
        assert found == text or f"{text!r} as {found!r}" in said


@pytest.mark.parametrize("format", ["csv", "notmat", "raven", "textgrid", "das"])
def test_states_survive_without_the_manifest(format, tmp_path):
    (file,) = export(format, [item([confirmed(0.1, 0.2, "a"), proposed(0.3, 0.4, "a")])], tmp_path)
    (tmp_path / MANIFEST_NAME).unlink()
    annotation = read(file).annotations["x.wav"]
    assert [row.state for row in annotation.syllables] == [State.CONFIRMED, State.PROPOSED]
    assert annotation.checked == ()


@pytest.mark.parametrize("format", WRITABLE)
def test_marks_are_written_back(format, tmp_path):
    song = [Syllable(0.1, 0.2, placeholder="0"), Syllable(0.3, 0.4, placeholder="-"), confirmed(0.5, 0.6, "a")]
    (file,) = export(format, [item(song)], tmp_path)
    assert [row._replace(extra=None) for row in read(file).annotations["x.wav"].syllables] == song


@pytest.mark.parametrize("format", WRITABLE)
def test_frequency_bounds_survive_or_their_loss_is_announced(format, tmp_path):
    song = item([confirmed(0.1, 0.2, "a", band_hz=(500.5, 8000.0)), confirmed(0.3, 0.4, "b")])
    (file,) = export(format, [song], tmp_path)
    bands = [row.band_hz for row in read(file).annotations["x.wav"].syllables]
    announced = any("frequency" in sentence for sentence in losses(format, [song]))
    assert bands == ([None, None] if announced else [(500.5, 8000.0), None])


@pytest.mark.parametrize("format", ["audacity", "raven", "textgrid"])
def test_programs_that_ignore_time_expansion_get_the_slowed_times(format, tmp_path):
    slowed = INFO._replace(rate_hz=10 * INFO.rate_hz, expansion=10)
    (file,) = export(format, [item([confirmed(0.125, 0.25, "a")], info=slowed)], tmp_path)
    assert rows(read(file)) == [(1.25, 2.5, "a")]
    assert rows(read(file, info=slowed)) == [(0.125, 0.25, "a")]


@pytest.mark.parametrize("format", WRITABLE)
def test_an_export_reports_the_losses_that_were_foretold(format, tmp_path):
    rows = [Syllable(0.1, 0.2), Syllable(0.3, 0.4, "long name", State.PROPOSED, 0.5, band_hz=(500, 900))]
    items = [item([*rows, Syllable(1, 2, "", State.REJECTED)]), item(rows, "day/x.wav", ((0, 0.25),))]
    assert write_annotations(format, iter(items), tmp_path).losses == losses(format, items) != []
