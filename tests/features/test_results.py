import re
import shlex
import subprocess
import sys

import evfuncs
import numpy as np
import pytest
import soundfile

import ortolan
from ortolan import OrtolanError, PitchWindow, ReadOptions, ReportOptions
from ortolan.cli.commands import run
from ortolan.core.errors import Cancelled
from ortolan.features.results import measuring, report
from ortolan.io.audio.evtaf import read_rec
from ortolan.tasks.pool import Inline, Pool
from tests.docs.test_examples import blocks
from tests.support.projects import propose, rows, tree
from tests.support.singing import DAYS, relabel, write_days, write_rec
from tests.support.songs import write_song

FIRST, SECOND = DAYS
UNLABELLED = "after/bird_20240502_100000.wav"
B_WINDOW = PitchWindow(20, 50, 1800, 2800)


@pytest.fixture
def bird(tmp_path):
    write_days(tmp_path / "bird")
    return tmp_path / "bird"


@pytest.fixture
def workspace(bird):
    with ortolan.open_project(bird) as opened:
        yield opened


@pytest.fixture
def no_pictures(monkeypatch):
    """Rendering is most of a small report's time."""
    monkeypatch.setattr(Pool, "map", Inline.map)
    monkeypatch.setattr(Pool, "run", Inline.run)
    monkeypatch.setattr(report, "render_alone", lambda figure, caption, kinds: dict.fromkeys(kinds, b"<svg/>"))
    monkeypatch.setattr(report, "render_files", lambda kinds, task: dict.fromkeys(kinds, b"<svg/>"))


def sequence(dataset):
    return "".join(" " * (not row["follows"]) + dataset.types[row["label"]] for row in dataset.rows).strip()


def test_scattered_labels_are_not_checked_song_and_proposals_count_only_on_request(workspace):
    results, id_ = workspace.results, workspace.recording(UNLABELLED).id
    propose(workspace, id_, [(1.0, 1.1, "a"), (1.2, 1.3, "b"), (1.4, 1.5, "c")])
    with workspace.edit.drafting("Label") as draft:
        draft.add(id_, ortolan.Syllable(1.2, 1.3, "d", ortolan.State.CONFIRMED))
    assert sequence(results.singing()) == "iiabbc iabbbcd"
    assert sequence(results.singing(proposals=True)) == "iiabbc iabbbcd adc"
    workspace.edit.set_excluded([workspace.recording(FIRST).id], True)
    assert sequence(results.singing(proposals=True)) == "iabbbcd adc"


def test_a_recording_that_no_model_has_heard_is_not_counted_as_silence(workspace):
    assert "from 2 of 3 recordings" in workspace.results.singing(proposals=True).coverage


def test_a_pitch_window_is_stored_renamed_and_undone(bird):
    with ortolan.open_project(bird) as workspace:
        workspace.results.set_pitch_window("b", "20-50ms,1.8-2.8kHz")
        with pytest.raises(OrtolanError, match="no type 'z'"):
            workspace.results.set_pitch_window("z", B_WINDOW)
    with ortolan.open_project(bird) as workspace:
        results = workspace.results
        workspace.repertoire.rename("b", "whistle")
        assert (results.pitch_window("b"), results.pitch_window("whistle")) == (None, B_WINDOW)
        workspace.undo()
        dataset, problems = results.measure(results.singing())
    pitches = dataset.rows["pitch_hz"]
    assert pitches[dataset.rows_of("b")] == pytest.approx([2290] * 5, rel=0.06)
    assert (np.isfinite(pitches).sum(), problems) == (5, [])


def test_individuals_have_their_own_windows(workspace):
    results, own = workspace.results, PitchWindow(10, 20, 500, 900)
    workspace.edit.set_individuals(True)
    results.set_pitch_window("b", own, "before")
    results.set_pitch_window("b", B_WINDOW)
    assert [results.pitch_window("b", name) for name in ("before", "after")] == [own, B_WINDOW]
    results.set_pitch_window("b", None, "after")
    assert [results.pitch_window("b", name) for name in ("before", "after", "")] == [own, None, B_WINDOW]


def test_only_what_changed_is_measured_again(workspace, monkeypatch):
    results, asked, measure = workspace.results, [], measuring.measure_task
    first, _ = results.measure(results.singing())
    monkeypatch.setattr(
        measuring, "measure_task", lambda _, task: asked.extend(task.items.values()) or measure(_, task)
    )
    results.set_pitch_window("b", B_WINDOW)
    pitch_alone, _ = results.measure(results.singing(), only="pitch_hz")
    assert np.isnan(pitch_alone.rows["amplitude_db"]).all()
    second, _ = results.measure(results.singing())
    assert [(len(item.bounds_s), item.window) for item in asked] == [(2, B_WINDOW), (3, B_WINDOW)]
    assert (first.rows["amplitude_db"] == second.rows["amplitude_db"]).all()


def test_workers_measure_the_same_and_can_be_cancelled(bird, workspace, monkeypatch):
    with ortolan.Workspace(bird, persist=False) as other:
        other.scan()
        expected, _ = other.results.measure(other.results.singing())
    monkeypatch.setattr(measuring, "WORTH_WORKERS", 0)
    monkeypatch.setattr(measuring, "SYLLABLES_A_TASK", 4)

    def cancel(stage, done, total):
        raise Cancelled

    with pytest.raises(Cancelled):
        workspace.results.measure(workspace.results.singing(), cancel)
    measured, _ = workspace.results.measure(workspace.results.singing())
    assert measured.rows["spectral_entropy"] == pytest.approx(expected.rows["spectral_entropy"], abs=1e-5)


@pytest.mark.parametrize("harm", ["missing", "changed"])
def test_audio_that_is_not_the_labelled_one_keeps_its_syntax_and_is_not_measured(workspace, bird, harm, no_pictures):
    (bird / FIRST).unlink() if harm == "missing" else write_song(bird / FIRST, 7)
    workspace.scan()
    outcome = ortolan.write_report(workspace, out := bird.parent / "out", ReportOptions(clips=None))
    assert {str(problem.path) for problem in outcome.problems} == {str(bird / FIRST)}
    assert [bool(row["amplitude_db"]) for row in rows(out / "tables/syllables.csv")] == [False] * 6 + [True] * 7
    assert FIRST.rpartition("/")[2] in (out / "report.html").read_text(encoding="utf-8")


def test_the_commands_without_qt(bird, tmp_path):
    script = "import sys; sys.modules.update(PySide6=None, matplotlib=None, PIL=None); import ortolan.__main__"

    def command(*words):
        return subprocess.run([sys.executable, "-c", script, *words], check=True, capture_output=True, text=True)

    assert command("pitch-window", bird, "b", "20-50ms,1800-2800Hz").stdout == "b: 20-50 ms, 1800-2800 Hz\n"
    before, out = tree(bird), tmp_path / "out"
    ended = command(
        "report", bird, "-o", out, "--pdf", "--compare", "before", "drug=2024-05-02", "--pitch", "c=30-90ms,450-850Hz"
    )
    assert "Checked song only: 13 syllables from 2 of 3 recordings." in ended.stderr
    assert tree(bird) == before
    assert "".join(row["label"] for row in rows(out / "tables/syllables.csv") if row["pitch_hz"]) == "bbcbbbc"
    repeats = [
        (row["condition"], row["length"]) for row in rows(out / "tables/repeats_compared.csv") if row["label"] == "b"
    ]
    assert repeats == [("before", "2"), ("drug", "3")]
    assert {row["basis"] for table in out.glob("tables/*.csv") for row in rows(table)} == {"checked song only"}
    figures = list(out.glob("figures/*.svg"))
    assert all(figure.with_suffix(".png").read_bytes().startswith(b"\x89PNG") for figure in figures)
    assert all(figure.with_suffix(".pdf").read_bytes().startswith(b"%PDF") for figure in figures)
    page = (out / "report.html").read_text(encoding="utf-8")
    assert page.count("<svg") == len(figures) > 10
    assert not re.search(r'(src|href)="(?!data:|#)', page)


def test_users_text_stays_text(bird, tmp_path, no_pictures):
    labels = ["<script>x</script>", "=1+1", "a", "A", "../../up", "CON"]
    relabel(bird, FIRST, labels)
    (bird / "before").rename(bird / "$title&amp;")
    read = ReadOptions(subfolders_are_individuals=True)
    outcome = ortolan.report(bird, out := tmp_path / "out", ReportOptions(clips=None), read=read)
    assert not outcome.problems
    assert all(file.resolve().is_relative_to(out) for file in outcome.files)
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "<h2>$title&amp;amp;</h2>" in page
    index = rows(out / "clips/ortolan-clips.csv")[:6]
    assert [row["label"] for row in index] == [label.replace("=", "'=") for label in labels]
    assert len({row["clip"].rpartition("/")[0].casefold() for row in index}) == 6


def test_clips_are_the_recordings_samples_and_never_come_back_as_recordings(workspace, bird, no_pictures):
    ortolan.write_report(workspace, bird / "results", ReportOptions(clips=2))
    index = rows(bird / "results/clips/ortolan-clips.csv")
    assert sorted(row["label"] for row in index) == list("aabbccdii")
    for row in index:
        samples, rate_hz = soundfile.read(bird / row["recording"])
        start, stop = (round(float(row[key]) * rate_hz) for key in ("onset_s", "offset_s"))
        assert np.array_equal(soundfile.read(bird / "results/clips" / row["clip"])[0], samples[start:stop])
    (bird / "results/ortolan-manifest.jsonl").unlink()
    workspace.scan()
    assert (len(workspace.recordings()), workspace.problems(), workspace.notices()) == (3, [], [])
    assert not workspace.imports.offers


def test_clips_never_hide_a_folder_of_recordings(bird):
    (bird / "before").rename(bird / "clips")
    before = tree(bird)
    with pytest.raises(OrtolanError, match="not Ortolan's clips"):
        ortolan.report(bird, bird, ReportOptions(clips=1))
    assert tree(bird) == before


def test_a_new_report_replaces_only_its_own_unchanged_files(workspace, tmp_path, no_pictures):
    (out := tmp_path / "out").mkdir()
    (page := out / "report.html").write_text("mine")
    outcome = ortolan.write_report(workspace, out, ReportOptions(compare=["before", "after"], clips=None))
    assert ([problem.path for problem in outcome.problems], page.read_text()) == ([page], "mine")
    for name in ("days", "types_compared"):
        (out / f"tables/{name}.csv").write_text("edited")
    workspace.repertoire.rename("d", "z")
    outcome = ortolan.write_report(workspace, out, ReportOptions(clips=None))
    assert {problem.path.name for problem in outcome.problems} == {"report.html", "days.csv"}
    assert [path.name for path in out.rglob("*compared*")] == ["types_compared.csv"]
    assert "".join(sorted(path.name for path in out.glob("clips/?"))) == "abciz"
    assert not ortolan.write_report(workspace, out, overwrite=True).problems
    assert sorted(path.read_text() for path in out.rglob("*.bak")) == ["edited", "mine"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"options": ReportOptions(compare=["before"])}, "two days or conditions"),
        ({"options": ReportOptions(compare=["before", "2020-01-01"])}, "holds no recordings"),
        ({"pitch": {"B": B_WINDOW}}, "types are: a, b, c, d, i"),
        ({"song_gap_s": 0}, "from 1 ms"),
    ],
)
def test_a_bad_request_writes_nothing(bird, tmp_path, options, cause):
    with pytest.raises(OrtolanError, match=cause):
        ortolan.report(bird, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_folder_without_labels(tmp_path):
    write_song(tmp_path / "bird/x.wav", 1, labels="a")
    with pytest.raises(OrtolanError, match="no labelled song"):
        ortolan.report(tmp_path / "bird", tmp_path / "out")


def test_the_manuals_examples(bird, monkeypatch, no_pictures):
    monkeypatch.chdir(bird.rename(bird.with_name("taught")).parent)
    for line in "".join(blocks("results.md", "sh") + blocks("experiments.md", "sh")).splitlines():
        with pytest.raises(SystemExit) as ended:
            run(shlex.split(line)[1:])
        assert ended.value.code == 0, line
    exec("\n".join(blocks("results.md", "python")), names := {})
    exec("\n".join(blocks("experiments.md", "python")), names)
    assert "pitch_hz" in names["by_hour"]["measure"]
    assert names["pitches_hz"] == pytest.approx([630] * 2, rel=0.06)
    assert rows(bird.with_name("with-proposals") / "tables/days.csv")[0]["basis"] == "proposals included"


def test_a_feedback_experiment(bird, tmp_path, no_pictures):
    second = [each for each in write_days(bird)[SECOND] if each.label == "b"]
    write_rec(bird / FIRST, [])
    write_rec(bird / SECOND, [(second[1].onset_s + 0.01, "FB"), (second[2].onset_s + 0.01, "catch")])
    logged = evfuncs.readrecf((bird / SECOND).with_suffix(".rec"))["feedback_info"]
    assert [1000 * each.time_s for each in read_rec(bird / SECOND).feedback] == pytest.approx(list(logged))
    words = "--pitch b=20-50ms,1800-2800Hz --context b[b] --percentile 70 --baseline 2024-05-01 --feedback-ms 30"
    words += " --individuals one"
    with pytest.raises(SystemExit, match="0"):
        run(["report", str(bird), "-o", str(out := tmp_path / "out"), *words.split()])
    syllables = [row for row in rows(out / "tables/syllables.csv") if row["label"] == "b"]
    assert [row["feedback"] for row in syllables] == ["", "", "escape", "hit", "catch"]
    for measure in ("pitch_hz", "wiener_entropy"):
        assert [bool(row[measure]) for row in syllables] == [True, True, True, False, True]
    assert [(row["label"], row["hit_rate"][:4]) for row in rows(out / "tables/feedback.csv")] == [
        ("b", "0.66"),
        ("b[b]", "1"),
    ]
    before, after = (
        row for row in rows(out / "tables/measures.csv") if (row["label"], row["measure"]) == ("b[b]", "pitch_hz")
    )
    assert float(after["change"]) == pytest.approx(float(after["mean"]) - float(before["mean"]), abs=1e-3)
    assert {row["label"] for row in rows(out / "tables/pitch_contours.csv")} == {"b", "b[b]"}
    assert "Feedback is taken to last 30 ms" in (out / "report.html").read_text(encoding="utf-8")


def test_an_older_rec_lists_its_triggers_in_seconds(tmp_path):
    (tmp_path / "x.rec").write_text("ADFREQ = 32000\nChans = 1\nTrigger times:\n1.5\n\n2.25E+0\n")
    assert [each.time_s for each in read_rec(tmp_path / "x.cbin").feedback] == [1.5, 2.25]


def test_tags_filter_compare_and_reach_the_tables(workspace, tmp_path, no_pictures):
    workspace.edit.set_tags([workspace.recording(FIRST).id], "context", "directed")
    assert sequence(workspace.results.singing(only="context=directed")) == "iiabbc"
    ortolan.write_report(
        workspace, tmp_path / "out", ReportOptions(compare=["context=directed", "alone=context="], sound=False)
    )
    assert [row["tag_context"] for row in rows(tmp_path / "out/tables/songs.csv")] == ["directed", ""]
    assert {row["condition"] for row in rows(tmp_path / "out/tables/measures_compared.csv")} == {
        "context=directed",
        "alone",
    }


def test_what_falls_under_the_cutoff_is_a_hole(workspace):
    propose(workspace, workspace.recording(UNLABELLED).id, [(1.0, 1.1, "a"), (1.2, 1.3, "b"), (1.4, 1.5, "c")], 0.4)
    for onset_s, label in ((1.0, "a"), (1.4, "c")):
        workspace.edit.add(workspace.recording(UNLABELLED).id, (onset_s, onset_s + 0.1), label)
    workspace.edit.set_cutoff(0.5)
    dataset = workspace.results.singing(proposals=True)
    assert sequence(dataset) == "iiabbc iabbbcd a c"
    assert any("under 50%" in note for note in dataset.notes)


def test_the_report_names_its_guesses_and_counts_duplicates_once(tmp_path, no_pictures):
    for name in ("x.wav", "x copy.wav"):
        write_song(tmp_path / "bird" / name, 1, labelled=True, labels="abc")
    ortolan.report(tmp_path / "bird", out := tmp_path / "out", ReportOptions(sound=False))
    assert len(rows(out / "tables/syllables.csv")) == 3
    start = (out / "report.html").read_text(encoding="utf-8").partition("<table")[0]
    assert "file date" in start
    assert "1 duplicate" in start


def test_an_event_is_measured_on_its_own_channel(tmp_path):
    tones = np.sin(2 * np.pi * np.arange(32_000)[:, None] / 32_000 * [2000, 5000]) / 4
    soundfile.write(tmp_path / "x.wav", tones, 32_000)
    with ortolan.open_project(tmp_path) as workspace:
        id_ = workspace.recordings()[0].id
        for channel in (0, 1):
            workspace.edit.add(id_, (0.2, 0.3), "a", channel=channel)
        workspace.edit.check(id_, (0, 1))
        dataset, _ = workspace.results.measure(workspace.results.singing())
    assert dataset.rows["peak_freq_hz"] == pytest.approx([2000, 5000], abs=5)
    assert any("channel 1 and 2" in note for note in dataset.notes)


def test_a_colony_is_reported_bird_by_bird(tmp_path, no_pictures):
    for seed, (name, labels) in enumerate({"red": "aab", "blue": "abbb"}.items()):
        write_song(tmp_path / "colony" / name / "x.wav", seed, labelled=True, labels=labels)
        ortolan.open_project(tmp_path / "colony" / name).close()
    assert not ortolan.report(tmp_path / "colony", out := tmp_path / "out", ReportOptions(clips=1)).problems
    assert [(row["individual"], row["syllables"]) for row in rows(out / "tables/individuals.csv")] == [
        ("blue", "4"),
        ("red", "3"),
    ]
    assert [row["individual"] for row in rows(out / "tables/syllables.csv")] == ["blue"] * 4 + ["red"] * 3
    assert all((out / name).exists() for name in ("figures/individuals.png", "figures/red/days.svg", "clips/red/a"))


def test_roles_by_command(bird, capsys):
    for words, code in ((["i=Introductory", "d=call"], 0), (["d=none"], 0), (["q=call"], 1), (["a=chirp"], 1)):
        with pytest.raises(SystemExit) as ended:
            run(["role", str(bird), *words])
        assert bool(ended.value.code) == code
    assert capsys.readouterr().out.endswith("d: song\ni: introductory\n")


def test_asking_for_proposals_trains_a_model_if_there_is_none(tmp_path, no_pictures):
    write_days(bird := tmp_path / "bird")
    before = tree(bird)
    outcome = ortolan.report(
        bird,
        tmp_path / "out",
        ReportOptions(proposals=True, sound=False),
        jobs=1,
        read=ReadOptions(subfolders_are_birds=False),
    )
    assert "from 3 of 3 recordings" in " ".join(outcome.notes)
    assert tree(bird) == before


def test_a_report_takes_the_choices_of_the_results_tab(workspace, tmp_path, no_pictures):
    for name, value in {"percentile": "70", "baseline": "day:2024-05-01\t2024-05-01", "context b": "b[b]"}.items():
        workspace.results.remember_choice(name, value)
    for options, percentile in ((ReportOptions(sound=False), "70"), (ReportOptions(sound=False, percentile=0), "0")):
        ortolan.write_report(workspace, tmp_path / "out", options)
        first = rows(tmp_path / "out/tables/measures.csv")[0]
        assert [first[key] for key in ("label", "percentile", "change")] == ["b[b]", percentile, "0"]


def test_a_misfit_comes_before_any_number(workspace, tmp_path, no_pictures, monkeypatch):
    monkeypatch.setattr("ortolan.features.results.results.fit_warnings", lambda *_: ["These do <not> fit."])
    outcome = ortolan.write_report(workspace, tmp_path / "out", ReportOptions(proposals=True, sound=False))
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert outcome.notes[0] == "These do <not> fit."
    assert 0 < page.index("These do &lt;not&gt; fit.") < page.index("13 syllables")
