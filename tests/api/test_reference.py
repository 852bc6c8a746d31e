"""The Python reference agrees with the code."""

import re

import ortolan
from tests.api.reference import PAGE, page
from tests.api.reference_contents import SECTIONS
from tests.support.songs import write_bird, write_song


def test_the_page_is_up_to_date():
    assert PAGE.read_text(encoding="utf-8") == page(), "Run `python -m tests.api.reference`."


def test_every_name_of_the_package_is_listed():
    assert {name for entries in SECTIONS.values() for name, *_ in entries if ":" not in name} == set(ortolan.__all__)


def test_the_examples_run_and_the_parts_of_a_project_are_where_it_says(tmp_path, monkeypatch):
    write_bird(tmp_path / "taught", labelled=2, unlabelled=0)
    write_song(tmp_path / "new" / "4.wav", 4)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page(), re.DOTALL)), names)
    assert {"labels", "queue.csv", "segments", "for-evsonganaly", "checked"} < {one.name for one in tmp_path.iterdir()}
    for name, prefix, _ in SECTIONS["A project"][2:]:
        assert type(getattr(names["project"], prefix.removeprefix("project."))).__name__ == name.partition(":")[2]
