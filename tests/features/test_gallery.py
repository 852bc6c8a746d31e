import numpy as np
import pytest
import soundfile

import ortolan
from ortolan.core.errors import OrtolanError
from ortolan.features.gallery import embedding_cache
from ortolan.features.gallery.gallery import Order, Show, in_order, inside
from ortolan.features.gallery.suggestions import NOISE
from ortolan.io.places import user_folder
from ortolan.project.authors import set_author
from tests.support.projects import decisions, labels, propose
from tests.support.songs import song, write_bird, write_song


@pytest.fixture
def proposed(tmp_path):
    """One song with people's labels, and three with proposals in which the first `d` is wrongly a `b`."""
    truth = write_bird(tmp_path, labelled=1, unlabelled=3)
    with ortolan.open_project(tmp_path, jobs=1) as workspace:
        for number, confidence in ((1, 0.99), (2, 0.6), (3, 0.95)):
            true = truth[name := f"song{number}.wav"]
            wrong = labels(true).replace("d", "b", 1)
            found = [(*each.span, label) for each, label in zip(true, wrong, strict=True)]
            propose(workspace, workspace.recording(name).id, found, confidence)
        yield workspace


@pytest.fixture
def bare(tmp_path):
    write_bird(tmp_path, labelled=0, unlabelled=7)
    with ortolan.open_project(tmp_path, jobs=1) as workspace:
        yield workspace


def true_labels(workspace, tiles):
    def one(place):
        syllables = song(int(workspace.recording(place.recording).name[4]))[1]
        return next((each.label for each in syllables if each.onset_s < sum(place.span) / 2 < each.offset_s), NOISE)

    return [one(tiles.place(index)) for index in range(len(tiles))]


def right_answers(workspace, suggested):
    return {i: true_labels(workspace, suggested.tiles.take(row.clear[:1]))[0] for i, row in enumerate(suggested.rows)}


def test_filters_and_plain_orders(proposed):
    gallery = proposed.gallery
    every, doubtful = gallery.tiles("b"), gallery.tiles("b", Show.DOUBTFUL)
    assert len(every) == len(gallery.tiles("b", Show.PROPOSED)) + labels(song(0)[1]).count("b")
    assert set(doubtful.recordings) == {proposed.recording("song2.wav").id}
    by_doubt = in_order(every, Order.CONFIDENCE)
    assert list(dict.fromkeys(proposed.recording(int(id_)).name[4] for id_ in by_doubt.recordings)) == list("2310")
    assert (np.diff(in_order(every, Order.LONGEST).durations_s) <= 0).all()
    proposed.edit.set_excluded([proposed.recording("song2.wav").id], True)
    assert len(gallery.tiles("b")) == len(every) - len(doubtful)


def test_mistakes_are_oddest_and_most_like_each_other(proposed):
    tiles = proposed.gallery.tiles("b")
    embedding = proposed.gallery.compare(tiles)
    oddest = in_order(tiles, Order.ODDNESS, embedding)
    assert true_labels(proposed, oddest)[:4] == list("dddb")
    alike = in_order(tiles, Order.SIMILARITY, embedding, oddest.take(np.array([2])))
    assert alike.place(0) == oddest.place(2)
    assert true_labels(proposed, alike)[:4] == list("dddb")


def test_many_tiles_are_one_edit_that_checks_nothing(proposed):
    before, tiles = decisions(proposed), proposed.gallery.tiles("b", Show.PROPOSED)
    proposed.gallery.label(tiles, "x")
    assert len(proposed.gallery.tiles("x", Show.CONFIRMED)) == len(tiles)
    assert not proposed.recording("song1.wav").checked
    proposed.undo()
    assert decisions(proposed) == before


def test_tiles_that_are_out_of_date_act_on_what_is_stored(proposed):
    gallery, tiles = proposed.gallery, proposed.gallery.tiles("a", Show.PROPOSED)
    gallery.label(tiles, "x")
    gallery.accept(tiles)
    assert len(gallery.tiles("x")) == len(tiles)
    gallery.reject(tiles)
    assert len(gallery.tiles(show=Show.REJECTED)) == len(tiles)
    gallery.lift_rejections(tiles)
    assert len(gallery.tiles("a", Show.PROPOSED)) == len(tiles)


def test_the_cache_stands_in_for_audio_and_is_disposable(proposed, monkeypatch):
    tiles, cache = proposed.gallery.tiles("a"), user_folder("cache") / "embeddings"
    first = proposed.gallery.compare(tiles).values
    for path, junk in zip(cache.iterdir(), (b"", b"junk", b"\x93NUMPY"), strict=False):
        path.write_bytes(junk)
    assert np.array_equal(proposed.gallery.compare(tiles).values, first)
    (proposed.folder / "song1.wav").unlink()
    monkeypatch.setattr(embedding_cache, "CACHE_BYTES", 3000)
    assert np.array_equal(proposed.gallery.compare(tiles).values, first)
    assert sum(path.stat().st_size for path in cache.iterdir()) <= 3000


def test_unreadable_audio_is_named_and_sorts_last(proposed):
    (proposed.folder / "song1.wav").unlink()
    tiles = proposed.gallery.tiles("a")
    ordered = in_order(tiles, Order.ODDNESS, proposed.gallery.compare(tiles))
    assert ordered.recordings[-1] == proposed.recording("song1.wav").id
    assert [problem.path.name for problem in proposed.problems()] == ["song1.wav"]


def test_tiles_by_author(proposed):
    set_author("Second")
    proposed.gallery.accept(proposed.gallery.tiles("b", Show.PROPOSED).take(np.arange(2)))
    assert "Second" in proposed.gallery.authors()
    assert len(proposed.gallery.tiles(author="Second")) == 2


def test_boxes_and_channels_at_one_time_are_different_tiles(tmp_path):
    time_s = np.arange(32000) / 32000
    low, high = (0.1 * np.sin(2 * np.pi * hz * time_s) for hz in (1000, 6000))
    soundfile.write(tmp_path / "two.wav", np.column_stack([low + high, high]), 32000)
    with ortolan.open_project(tmp_path, jobs=1) as workspace:
        id_ = workspace.recordings()[0].id
        for band_hz, channel in (((500, 1500), None), ((5000, 7000), None), (None, 1)):
            workspace.edit.add(id_, (0.2, 0.3), "a", band_hz, channel)
        tiles = workspace.gallery.tiles()
        below, above, beside = workspace.gallery.compare(tiles).of(tiles)[0]
        assert np.linalg.norm(above - beside) < 0.1 * np.linalg.norm(above - below)
        workspace.gallery.label(tiles.take(np.array([1])), "b")
        assert {each.band_hz: each.label for each in workspace.syllables(id_)} == {
            (500, 1500): "a",
            (5000, 7000): "b",
            None: "a",
        }


def test_a_lasso_takes_what_it_goes_round():
    spots = np.array([[1, 1], [2, 3], [3, 1], [5, 1], [np.nan, np.nan]], np.float32)
    notched = [(0, 0), (4, 0), (4, 4), (2, 2), (0, 4)]
    for outline in (notched, notched[::-1], notched * 2):
        assert inside(spots, outline).tolist() == [True, False, True, False, False]


def test_from_no_labels_to_proposals(bare):
    before, suggested = decisions(bare), bare.suggestions.types()
    assert decisions(bare) == before
    answers = right_answers(bare, suggested)
    assert set(answers.values()) == {*"iabcdef", NOISE}
    assert list(dict.fromkeys(answers.values()))[:4] == list("iabc")
    assert all(not suggested.rows[index].in_song for index, label in answers.items() if label == NOISE)
    bare.suggestions.answer(suggested, answers)
    assert bare.suggestions.answers(suggested) == list(answers.values())
    assert not any(one.checked for one in bare.recordings())
    assert bare.next_step() == "press Learn and label."
    assert all(len(recording.checked) < len(recording.syllables) for recording in bare.learning.training_data())
    bare.learning.train()
    sound, true = song(20)
    assert labels(bare.learning.model().labeller.propose(sound).syllables()) == labels(true)
    bare.undo()
    assert decisions(bare) == before
    assert bare.learning.training_data() == []


def test_rows_merge_split_and_change_their_answer(bare):
    suggestions, first = bare.suggestions, bare.suggestions.types()
    a, c = (list(right_answers(bare, first).values()).index(label) for label in "ac")
    merged = suggestions.merge(first, [a, c])
    assert set(true_labels(bare, merged.tiles.take(merged.rows[a].clear[:4]))) == {"a", "c"}
    again = suggestions.split(merged, a)
    assert {"".join(set(true_labels(bare, again.tiles.take(row.clear)))) for row in again.rows[a : a + 2]} == {"a", "c"}
    assert len({row.name for row in again.rows}) == len(again.rows)

    offered = again.rows[0].name
    suggestions.answer(again, {a: offered})
    assert suggestions.with_free_names(again).rows[0].name != offered
    bare.gallery.label(again.tiles.take(again.rows[a].clear[:1]), "mine")
    suggestions.answer(again, {a: "z"})
    counts = {each.name: each.confirmed for each in bare.repertoire.types()}
    assert counts == {"mine": 1, "z": len(again.rows[a].shown) - 1}


def test_an_answer_decides_only_the_sounds_shown(bare):
    suggested = bare.suggestions.types()
    index, row = max(enumerate(suggested.rows), key=lambda pair: len(pair[1].clear))
    assert len(row.shown) < len(row.clear)
    bare.suggestions.answer(suggested, {index: NOISE})
    rejected = bare.gallery.tiles(show=Show.REJECTED)
    assert sorted(map(rejected.place, range(len(rejected)))) == sorted(map(suggested.tiles.place, row.shown))


def test_rows_cannot_be_answered_once_the_threshold_has_changed(bare):
    suggested = bare.suggestions.types()
    assert not bare.suggestions.is_stale(suggested)
    bare.edit.set_segmentation(ortolan.Segmentation(-40))
    with pytest.raises(OrtolanError, match="Suggest again"):
        bare.suggestions.answer(suggested, {0: "a"})


def test_suggestions_use_the_names_in_use_and_leave_decisions_alone(tmp_path):
    write_bird(tmp_path, labelled=2, unlabelled=4)
    with ortolan.open_project(tmp_path, jobs=1) as workspace:
        before, suggested = decisions(workspace), workspace.suggestions.types()
        answers = right_answers(workspace, suggested)
        named = [(row.name, answers[index]) for index, row in enumerate(suggested.rows) if row.known]
        assert sorted(named) == [(label, label) for label in "abcdefi"]
        workspace.suggestions.answer(suggested, dict.fromkeys(answers, NOISE))
        assert decisions(workspace)["song0.wav"] == before["song0.wav"]


def test_the_next_song_has_the_types_that_lack_labels(tmp_path):
    for seed, sung in enumerate(["iabbc", "iabbc", "iabbc", "idefd", "iabbc"]):
        write_song(tmp_path / f"song{seed}.wav", seed, labelled=seed == 0, labels=sung * 5)
    with ortolan.open_project(tmp_path, jobs=1) as workspace:
        assert workspace.recording(workspace.suggestions.next_song()).name == "song3.wav"
        for one in workspace.recordings():
            workspace.edit.check(one.id)
        with pytest.raises(OrtolanError, match="No song is left"):
            workspace.suggestions.next_song()


def test_with_proposals_the_next_song_is_not_a_file_of_noise(proposed):
    noise = [(start, start + 0.05, "i") for start in np.arange(0.1, 4, 0.1).tolist()]
    propose(proposed, proposed.recording("song2.wav").id, noise, 0.4)
    assert proposed.recording(proposed.suggestions.next_song()).name in ("song1.wav", "song3.wav")


def test_silence_has_no_types(tmp_path):
    soundfile.write(tmp_path / "quiet.wav", np.zeros(32000), 32000)
    with ortolan.open_project(tmp_path, jobs=1) as workspace, pytest.raises(OrtolanError, match="drag the threshold"):
        workspace.suggestions.types()
