import pytest

import ortolan
from ortolan import OrtolanError, Segmentation, State
from ortolan.core.edits import Place, Topic
from tests.support.projects import labels, propose, states
from tests.support.songs import write_song

FOUND = [(1.0, 1.1, "a"), (1.2, 1.3, "b"), (1.4, 1.5, "c"), (1.6, 1.7, "a")]
SCREEN = (0.0, 3.0)


@pytest.fixture
def shown(workspace, song):
    propose(workspace, song, FOUND)
    return lambda **options: workspace.syllables(song, **options)


def test_threshold_segments_are_no_decisions_and_yield_to_proposals(workspace, song):
    workspace.segmenting.ensure(song)
    assert set(states(workspace.syllables(song))) == {"u"}
    assert not workspace.project.has_work(song)
    propose(workspace, song, FOUND)
    assert states(workspace.syllables(song)) == "pppp"


def test_resegmenting_leaves_decisions_alone(workspace, song):
    workspace.segmenting.ensure(song)
    workspace.edit.label({song: workspace.syllables(song)[2:4]}, "x")
    before = workspace.project.stored(song)[:]
    workspace.edit.set_segmentation(Segmentation(0.0))
    workspace.segmenting.ensure(song)
    assert workspace.syllables(song)[:] == before


def test_deciding_in_a_row_checks_the_gap_only_if_it_was_on_screen(workspace, song, shown):
    workspace.edit.accept({song: [shown()[0]]}, SCREEN)
    workspace.edit.label({song: [shown()[1]]}, "x", SCREEN)
    workspace.edit.accept({song: [shown()[2]]}, (1.35, 3.0))
    assert workspace.recording(song).checked == ((1.0, 1.3),)


def test_skipping_a_syllable_or_answering_elsewhere_checks_no_gap(workspace, song, shown):
    workspace.edit.accept({song: [shown()[0]]}, SCREEN)
    workspace.edit.accept({song: [shown()[2]]}, SCREEN)
    workspace.edit.accept({song: [shown()[3]]})
    assert workspace.recording(song).checked == ()
    assert states(shown()) == "cpcc"


def test_a_rejection_hides_later_proposals_until_it_is_lifted_or_drawn_over(workspace, song, shown):
    workspace.edit.reject({song: shown()[1:3]})
    propose(workspace, song, [(1.19, 1.31, "z"), (1.41, 1.5, "z")])
    assert (len(shown()), states(shown(rejections=True))) == (0, "rr")
    workspace.edit.lift_rejections({song: shown(rejections=True)[:1]})
    workspace.edit.add(song, (1.42, 1.48), "k")
    assert (labels(shown(rejections=True)), states(shown(rejections=True))) == ("zk", "pc")


def test_a_slight_overlap_trims_a_proposal_and_a_large_one_hides_it(workspace, song, shown):
    workspace.edit.add(song, (1.09, 1.28), "x")
    assert [each[:3] for each in shown()[:3]] == [(1.0, 1.09, "a"), (1.09, 1.28, "x"), (1.4, 1.5, "c")]


def test_moving_a_bound_keeps_the_bounds_but_confirms_no_label(workspace, song, shown):
    moved = workspace.edit.move(song, shown()[1], (1.2, 1.32))
    assert (moved.state, moved.pinned) == (State.UNLABELLED, True)
    propose(workspace, song, [(1.21, 1.3, "z")])
    assert shown()[0][:4] == (1.2, 1.32, "z", State.PROPOSED)
    assert not workspace.learning.training_data()


def test_what_is_drawn_across_a_decision_is_stored_and_spares_it(workspace, song, shown):
    workspace.edit.accept({song: shown()[:2]})
    before = shown()[0]
    assert workspace.edit.free_span(song, (1.0, 1.35), before) == (1.0, 1.2)
    assert workspace.edit.free_span(song, (1.15, 1.39), anchor_s=1.15) == (1.15, 1.2)
    with pytest.raises(OrtolanError, match="no room"):
        workspace.edit.free_span(song, (1.22, 1.25))
    moved = workspace.edit.move(song, before, (1.0, 1.35))
    assert (moved.span, moved.id, labels(shown())) == ((1.0, 1.35), before.id, "abca")


def test_split_and_merge(workspace, song, shown):
    workspace.edit.accept({song: shown()[:1]})
    first, second = workspace.edit.split(song, shown()[0], 1.04)
    assert (first[:3], second[:3]) == ((1.0, 1.04, "a"), (1.04, 1.1, ""))
    assert workspace.edit.merge(song, [first])[:4] == (1.0, 1.1, "a", State.CONFIRMED)
    assert len(shown()) == 4


def test_done_accepts_everything_and_gets_no_more_proposals_until_reopened(workspace, song, shown):
    workspace.edit.check(song)
    propose(workspace, song, [(2.0, 2.1, "z")])
    assert (states(shown()), workspace.recording(song).done) == ("cccc", True)
    workspace.edit.reopen(song)
    assert labels(shown()) == "abcaz"


def test_a_stale_proposal_cannot_overrule_a_decision(workspace, song, shown):
    stale = shown()[0]
    workspace.edit.label({song: [stale]}, "x")
    workspace.edit.accept({song: [stale]})
    assert labels(shown()) == "xbca"


def test_an_edit_in_many_recordings_is_one_change_and_one_undo(workspace, song, shown):
    other = workspace.recording("song1.wav").id
    propose(workspace, other, FOUND)
    changes = []
    workspace.listen(changes.append)
    workspace.edit.label({song: shown()[1:], other: workspace.syllables(other)[:]}, "x")
    assert [change.recordings for change in changes if change.topics & Topic.DECISIONS] == [{song, other}]
    assert workspace.undo().place == Place(song, (1.2, 1.3))
    assert labels(shown()) == labels(workspace.syllables(other)) == "abca"


def test_renaming_and_merging_reach_proposals_and_can_be_undone(workspace, song, shown):
    workspace.edit.accept({song: shown()[:1]})
    colour = workspace.repertoire.types()[0].colour
    workspace.repertoire.rename("a", "long name")
    renamed = workspace.repertoire.types()[-1]
    assert renamed == ("long name", "a", colour, 1, 1, None)
    assert workspace.repertoire.label_for_key("a") == "long name"
    workspace.repertoire.rename("long name", "b")
    assert labels(shown()) == "bbcb"
    workspace.undo(), workspace.undo()
    assert labels(shown()) == "abca"


def test_undoing_a_rename_reaches_a_model_that_was_trained_after_it(workspace, song, shown):
    workspace.repertoire.rename("a", "z")
    propose(workspace, song, [(1.0, 1.1, "z")])
    workspace.undo()
    assert labels(shown()) == "a"


def test_tab_goes_through_the_doubts_of_all_recordings_and_round_again(workspace, song):
    other = workspace.recording("song1.wav").id
    propose(workspace, song, FOUND[:2], confidence=0.5)
    propose(workspace, other, FOUND[:1], confidence=0.5)
    visited = [None]
    for _ in range(4):
        visited.append(workspace.next_doubt(visited[-1], order=[song, other]))
    assert visited[1:] == [(song, (1.0, 1.1)), (song, (1.2, 1.3)), (other, (1.0, 1.1)), (song, (1.0, 1.1))]
    assert workspace.next_doubt(visited[3], backwards=True, order=[song, other]) == visited[2]


def test_only_decisions_teach(workspace, song, shown):
    workspace.edit.reject({song: shown()[3:]})
    workspace.edit.accept({song: shown()[:1]})
    (recording,) = workspace.learning.training_data()
    assert (labels(recording.syllables), recording.rejected) == ("a", ((1.6, 1.7),))
    assert recording.checked == ((1.0, 1.1), (1.6, 1.7))


@pytest.mark.parametrize(("noise_db", "thresholds"), [(-56, 1), (-36, 2)])
def test_recordings_share_a_threshold_unless_their_backgrounds_differ(tmp_path, noise_db, thresholds):
    write_song(tmp_path / "quiet.wav", 1)
    write_song(tmp_path / "other.wav", 2, noise_db=noise_db)
    with ortolan.open_project(tmp_path) as workspace:
        assert len({workspace.segmenting.settings(one.id) for one in workspace.recordings()}) == thresholds


def test_drawing_and_merging_spare_imported_points_and_longer_labels(folder):
    table = "0.5,2,song\n1,1.1,a\n1.15,1.15,mark\n1.2,1.3,b\n2.5,2.5,beep\n"
    (folder / "song0.wav.csv").write_text("onset_s,offset_s,label\n" + table)
    with ortolan.open_project(folder) as workspace:
        song = workspace.recording("song0.wav").id
        workspace.edit.merge(song, [each for each in workspace.syllables(song) if each.label in ("a", "b")])
        workspace.edit.add(song, (2.4, 2.6), "c")
        assert [each.label for each in workspace.syllables(song)] == ["song", "a", "mark", "c", "beep"]


def test_accepting_an_outdated_offer_of_a_name_leaves_the_label_given_since(workspace, song):
    workspace.edit.add(song, (1.0, 1.1))
    propose(workspace, song, [(1.0, 1.1, "a")])
    offered = workspace.syllables(song)[:]
    workspace.edit.label({song: offered}, "b")
    workspace.edit.accept({song: offered})
    assert labels(workspace.syllables(song)) == "b"


def test_a_decision_keeps_its_author_and_origin_through_rename_and_undo(workspace, song):
    def credits():
        records = (workspace.project.store.edit_record(each.edit) for each in workspace.syllables(song))
        return [(record.author, record.origin) for record in records]

    propose(workspace, song, [(1.0, 1.1, "a"), (2.0, 2.1, "a")])
    ortolan.set_author("first")
    workspace.edit.accept({song: workspace.syllables(song)[:]})
    ortolan.set_author("second")
    workspace.repertoire.rename("a", "b")
    workspace.edit.label({song: workspace.syllables(song)[1:]}, "c")
    assert credits() == [("first", "accepted"), ("second", "typed")]
    workspace.undo()
    assert credits() == [("first", "accepted")] * 2
