import numpy as np
import pytest

import ortolan
from ortolan.core.errors import Cancelled, OrtolanError
from ortolan.core.proposals import Proposals
from ortolan.project.storage.models import StoredProposals
from tests.support.planted import plant, planted_project, small_model
from tests.support.projects import rows
from tests.support.songs import write_song
from tests.support.technician import Technician


@pytest.fixture
def project(tmp_path):
    workspace, truth = planted_project(tmp_path / "bird", songs=3)
    with workspace:
        yield workspace, truth


def check(workspace, truth, stretches=1000):
    for _ in range(stretches):
        if stretch := workspace.audit.report().next:
            Technician(workspace, truth).correct(*stretch)
            workspace.audit.confirm(stretch)
        else:
            break
    return workspace.audit.report()


def test_checking_all_finds_each_kind_of_error_even_in_a_recording_without_proposals(project):
    workspace, truth = project
    first, second, third = truth
    extra = truth[first][0]._replace(onset_s=0.1, offset_s=0.2)
    plant(workspace, first, [extra, *truth[first]], {4: {"chances": {"f": 1.0}}, 14: None})
    plant(workspace, second, [])
    workspace.edit.check(third)
    assert workspace.audit.start(seed=0).sentence == ""
    report = check(workspace, truth)
    assert (report.syllables, report.misnamed, report.missed, report.extra) == (40, 1, 21, 1)
    assert report.estimate.error == pytest.approx(23 / 40)
    assert all(workspace.recording(id_).done for id_ in truth)
    assert "2 recordings" in report.sentence
    assert "1 was misnamed, 21 missed and 1 spurious" in report.sentence
    assert "57.50% (95% confidence interval" in report.sentence
    workspace.learning.start_from(small_model())
    assert workspace.audit.report().sentence.startswith("STALE")


def test_boxes_that_start_together_are_no_errors(project):
    workspace, truth = project
    first = next(iter(truth))
    bounds_s, bands_hz = np.array([(1, 1.2), (1, 1.1)]), np.array([(500, 900), (3000, 5000)])
    found = Proposals.from_probabilities("ab", bounds_s, np.eye(2), band_hz=bands_hz)
    model, stamp, named = workspace.learning.current.id, workspace.recording(first).stamp, found.rows[:0]
    workspace.views.put_proposals(first, StoredProposals(model, stamp, found, Proposals(found.types, named)))
    report = workspace.audit.start(seed=0)
    while report.next:
        workspace.audit.confirm(report.next)
        report = workspace.audit.report()
    assert (report.syllables, report.estimate.error) == (42, 0)


def test_undo_reopening_and_renaming_keep_the_audit_true(project):
    workspace, truth = project
    workspace.audit.start(seed=1)
    before, stretch = check(workspace, truth, 3), workspace.audit.report().next
    workspace.audit.confirm(stretch)
    assert workspace.audit.report().stretches == 4
    workspace.undo()
    workspace.repertoire.rename("a", "alpha")
    assert workspace.audit.report() == before
    workspace.close()
    with ortolan.open_project(workspace.folder) as reopened:
        assert reopened.audit.report() == before
        assert reopened.learning.frozen


def test_a_stretch_cannot_be_passed_over_unless_its_recording_is_excluded(project):
    workspace, _ = project
    report = workspace.audit.start(seed=1)
    workspace.audit.confirm(report.after_next)
    assert workspace.audit.report()[:5] == report[:5]
    workspace.edit.set_excluded([report.next.recording], True)
    assert workspace.audit.report().next.recording != report.next.recording


def test_a_drawn_syllable_needs_its_label(project):
    workspace, _ = project
    recording, (start_s, _) = stretch = workspace.audit.start(seed=1).next
    workspace.edit.add(recording, (start_s + 0.001, start_s + 0.006))
    with pytest.raises(OrtolanError, match="no label"):
        workspace.audit.confirm(stretch)


def test_proposals_stay_frozen_through_export_until_relabelling_makes_it_stale(project, tmp_path):
    workspace, truth = project
    first = next(iter(truth))
    plant(workspace, first, truth[first], {0: {"chances": {"f": 1.0}}})
    workspace.learning.automatic = True
    workspace.audit.start(seed=1)
    workspace.edit.check(list(truth)[1])
    workspace.learning.train(automatic=True)
    write_song(workspace.folder / "later.wav", 9)
    workspace.scan()
    workspace.exporting.write("csv", tmp_path / "out")
    assert rows(tmp_path / "out" / "song0.wav.csv")[0]["label"] == "f"
    assert rows(tmp_path / "out" / "later.wav.csv")[0]["state"] == "proposed"
    assert workspace.audit.is_current
    before = check(workspace, truth, 2)
    workspace.learning.start_from(small_model())
    after = workspace.audit.report()
    assert (after.stale, after.next, after.estimate) == (True, None, before.estimate)
    assert (before.estimate is not None, before.sentence) == (True, "")
    with pytest.raises(OrtolanError, match="stale"):
        workspace.audit.confirm(before.next)


def test_changed_audio_makes_it_stale(project):
    workspace, _ = project
    workspace.audit.start()
    write_song(workspace.folder / "song0.wav", 8)
    workspace.scan()
    assert workspace.audit.report().stale


def test_an_audit_that_does_not_start_freezes_nothing(project):
    workspace, truth = project

    def cancel(*_):
        raise Cancelled

    with pytest.raises(Cancelled):
        workspace.audit.start(cancel)
    for recording in truth:
        workspace.edit.check(recording)
    with pytest.raises(OrtolanError, match="nothing to audit"):
        workspace.audit.start()
    assert (workspace.learning.frozen, workspace.audit.report()) == (False, None)
