import pytest

import ortolan
from ortolan.cli.commands import run
from tests.support.projects import tree
from tests.support.songs import write_bird, write_song


def printed(capsys, *words):
    with pytest.raises(SystemExit) as ended:
        run(["evaluate", *map(str, words)])
    return ended.value.code, capsys.readouterr().out


def test_the_report_names_the_slip_and_goes_on_past_a_bad_file(tmp_path, capsys):
    write_bird(tmp_path, labelled=4, unlabelled=0)
    labels = tmp_path / "song2.wav.csv"
    labels.write_text(labels.read_text().replace(",c\n", ",long call\n", 1))
    (tmp_path / "broken.wav").write_text("not audio")
    before = tree(tmp_path)
    status, text = printed(capsys, tmp_path, "--mistakes")
    assert status == 1
    assert "in 4 songs held out in turn" in text
    assert "long call (only 1 example)" in text
    assert any("song2.wav" in line and "long call, taken for c" in line for line in text.splitlines())
    assert "a rare long call that sounds like c" in text
    assert "sounds like long call" not in text
    assert tree(tmp_path) == before


def test_an_option_goes_to_the_methods_that_have_it(tmp_path, capsys):
    write_bird(tmp_path, labelled=2, unlabelled=0)
    words = ["--method", "auto", "--method", "knn", "--option", "features=20", "--leave-out", "i"]
    status, text = printed(capsys, tmp_path, "--experiment", "learning-curve", *words)
    assert status == 0
    assert ["songs", "auto", "knn"] in [line.split() for line in text.splitlines()]
    assert "Left out: i." in text


def test_individuals_are_listed(tmp_path, capsys):
    for name in ("red", "blue"):
        for seed in range(2):
            write_song(tmp_path / name / f"{seed}.wav", seed, labelled=True, labels="iiabbc")
    status, text = printed(capsys, tmp_path, "--experiment", "individuals", "--individuals", "subfolders")
    assert status == 0
    assert {"red", "blue"} <= {line.split()[0] for line in text.splitlines() if line}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--experiment", "curve"], "Choose one of held-out"),
        (["--method", "svm"], "no method called 'svm'"),
        (["--leave-out", "i"], "Only the learning curve"),
        (["--option", "features=20"], "no option called 'features'"),
        ([], "At least two labelled songs"),
    ],
)
def test_what_cannot_be_done_is_explained(tmp_path, capsys, words, cause):
    write_bird(tmp_path, labelled=1, unlabelled=0)
    assert cause in printed(capsys, tmp_path, *words)[0]


def test_the_result_is_the_same_whatever_the_number_of_jobs(tmp_path):
    write_bird(tmp_path, labelled=3, unlabelled=0)
    one, two = (ortolan.evaluate(tmp_path, jobs=jobs).result for jobs in (1, 2))
    assert one.cells == two.cells
    assert one.syllables > 80
