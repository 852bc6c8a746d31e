"""Random histories of two people, two copies of a project and one export folder, against a trivial model.

A sound is known by its recording and its place in it. A person gives each of their labels only once, so a decision can
be followed wherever it goes. `python -m tests.support.histories COUNT` plays many.
"""

import io
import os
import random
import re
import shutil
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import scipy.io
import soundfile

import ortolan
from ortolan.core.syllables import State
from ortolan.io.export.manifest import MANIFEST_NAME
from ortolan.io.export.writing import write_annotations
from ortolan.io.formats.registry import FORMATS
from ortolan.project.settings import OTHER_VERSIONS
from ortolan.project.storage import backups
from tests.support.annotations import WRITABLE, item, proposed
from tests.support.projects import propose

RECORDINGS, SOUNDS, GUESSES = ("one.wav", "two.wav"), 8, ("Qa", "Qb", "Qc")
_LABEL = re.compile(rb"(?<![\w-])(?<!: )(?:Q[a-z]+|H\d+|[S-Z])(?![\w:.-])(?=[\t,\r\n\"<]|$)")
"""In a text file, a row's label. One after a colon is the file's record of what was proposed."""


@dataclass(frozen=True)
class Row:
    recording: str
    sound: int
    label: str
    by_person: bool

    @property
    def key(self):
        return self.recording, self.sound, self.label


@dataclass(frozen=True)
class Version:
    """What some content of a file truly is."""

    format: str
    rows: tuple[Row, ...]
    manifest: int
    """How many manifests had been lost when it was exported."""


def sound_of(row):
    return int((row.onset_s + row.offset_s) / 2 / 0.25) - 1


class History:
    def __init__(self, folder, seed):
        self.rng, self.folder, self.out = random.Random(seed), folder, folder / "out"
        (folder / "ann").mkdir()
        self.out.mkdir()
        self.formats = [WRITABLE[seed % len(WRITABLE)], self.rng.choice(WRITABLE)]  # Few, so that exports meet.
        for name in RECORDINGS:
            soundfile.write(
                folder / "ann" / name, np.random.default_rng(len(name) + ord(name[0])).normal(0, 0.01, 48000), 16000
            )
        self.projects = [ortolan.open_project(folder / "ann", jobs=1)]
        self.versions, self.copies, self.saved, self.log = {}, [], {}, []
        self.decided, self.overridden, self.set_aside = set(), set(), set()
        self.labels, self.characters, self.lost_manifests = 0, list("STUVWXYZ"), 0
        self.train(0)
        self.edit(0)
        self.projects[0].close()
        shutil.copytree(folder / "ann", folder / "bo")
        self.projects = [ortolan.open_project(folder / name, jobs=1) for name in ("ann", "bo")]

    def play(self, steps):
        weights = {"edit": 4, "accept": 2, "train": 2, "export": 6, "label": 1, "edit_elsewhere": 5, "resave": 2}
        weights |= {"rename_type": 1, "rename": 1, "copy": 2, "save_over": 2, "lose_manifest": 0.5, "take_in": 7}
        weights |= {"back_up": 1, "restore": 1, "merge": 0.5}
        try:
            for _ in range(steps):
                (step,), who = self.rng.choices(list(weights), list(weights.values())), self.rng.randrange(2)
                self.log.append(f"{step} {who}")
                getattr(self, step)(who)
                self.check()
        except Exception as error:
            error.add_note("\n".join(self.log))
            raise
        finally:
            for project in self.projects:
                project.close()

    def check(self):
        held = [self.held(who) for who in (0, 1)]
        assert not (guesses := (held[0] | held[1]) - self.decided), f"no one confirmed {guesses}"
        somewhere = held[0] | held[1] | self.in_files(self.out.iterdir()) | self.set_aside
        assert not (lost := self.decided - self.overridden - somewhere), f"{lost} is nowhere"

    def held(self, who):
        """The labels that a project has as people's, whether stored or waiting in Review."""
        project = self.projects[who].project
        return {
            (one.path, sound_of(row), row.label)
            for one in project.recordings()
            for row in (*project.stored(one.id), *project.setting(OTHER_VERSIONS, one.id))
            if row.state is State.CONFIRMED
        }

    def in_files(self, files):
        versions = (self.versions.get(file.read_bytes()) for file in files)
        return {row.key for version in versions if version for row in version.rows if row.by_person}

    def guesses(self):
        """Like a threshold, some models find the same bounds as the last."""
        jitter = self.rng.choice([0, 0.02])
        onsets = [0.3037 + 0.25 * sound + self.rng.uniform(-jitter, jitter) for sound in range(SOUNDS)]
        return [(onset, onset + 0.1013, self.rng.choice(GUESSES)) for onset in onsets]

    def new_label(self):
        self.labels += 1
        return f"H{self.labels}"

    def pick_sound(self, who):
        workspace = self.projects[who]
        one = workspace.recording(self.rng.choice(RECORDINGS))
        rows = list(workspace.syllables(one.id))
        return workspace, one, self.rng.choice(rows) if rows else None

    def pick_file(self):
        files = sorted(
            file for file in self.out.iterdir() if file.suffix != ".bak" and file.read_bytes() in self.versions
        )
        if not files:
            return None, None
        file = self.rng.choice(files)
        self.log[-1] += f" {file.name}"
        return file, self.versions[file.read_bytes()]

    def rewrite(self, file, data, version):
        file.unlink()  # A backup may be a link to the same content.
        file.write_bytes(data)
        self.versions[data] = version

    def edit(self, who):
        workspace, one, row = self.pick_sound(who)
        if row:
            self.overridden |= {(one.path, sound_of(row), row.label)} if row.state is State.CONFIRMED else set()
            workspace.edit.label({one.id: [row]}, label := self.new_label())
            self.decided.add((one.path, sound_of(row), label))

    def accept(self, who):
        workspace, one, row = self.pick_sound(who)
        if row and row.state is State.PROPOSED:
            workspace.edit.accept({one.id: [row]})
            self.decided.add((one.path, sound_of(row), row.label))
            if self.rng.random() < 0.3:
                rows = list(workspace.syllables(one.id))
                workspace.edit.accept({one.id: rows}, (0, 3))
                self.decided |= {(one.path, sound_of(each), each.label) for each in rows if each.label}

    def train(self, who):
        for one in self.projects[who].recordings():
            propose(self.projects[who], one.id, self.guesses(), self.rng.uniform(0.5, 1))

    def export(self, who):
        workspace, format = self.projects[who], self.rng.choice(self.formats)
        checked_only = self.rng.random() < 0.3 and any(one.checked for one in workspace.recordings())
        overwrite = self.rng.random() < 0.2
        self.log[-1] += f" {format} {checked_only=} {overwrite=}"
        before = self.in_files(self.out.iterdir())
        written = workspace.exporting.write(format, self.out, checked_only, overwrite)
        rows = [
            Row(one.path, sound_of(row), row.label, row.state is State.CONFIRMED)
            for one in workspace.recordings()
            for row in workspace.syllables(one.id)
            if row.label and (not checked_only or any(a <= row.middle_s <= b for a, b in one.checked))
        ]
        self.note_written(format, written, rows, before - self.held(who))

    def label(self, who):
        """As `ortolan label` does, on a copy of the audio without a project."""
        format, found = self.rng.choice(self.formats), {name: self.guesses() for name in RECORDINGS}
        self.log[-1] += f" {format}"
        info = self.projects[who].recordings()[0].info
        items = [item([proposed(*row) for row in rows], name, (), info) for name, rows in found.items()]
        rows = [Row(name, sound, row[2], False) for name, own in found.items() for sound, row in enumerate(own)]
        before = self.in_files(self.out.iterdir())
        self.note_written(format, write_annotations(format, items, self.out), rows, before)

    def note_written(self, format, written, rows, only_here):
        """The writer cannot know what other projects hold, so `only_here` must stay in the folder."""
        for file in written.files:
            own = tuple(row for row in rows if FORMATS[format].join or file.name.startswith(row.recording[:3]))
            if same := self.versions.get(file.read_bytes()):  # Where only states differ, no file can be followed.
                self.overridden |= {row.key for row in set(same.rows) ^ set(own) if row.by_person}
            self.versions[file.read_bytes()] = Version(format, own, self.lost_manifests)
        assert not (lost := only_here - self.overridden - self.in_files(self.out.iterdir())), f"{lost} was replaced"

    def relabel(self, file, version, changes):
        """As in another program. `changes` has the new labels by the index of their row."""
        data = file.read_bytes()
        if version.format == "notmat":
            variables = {name: value for name, value in scipy.io.loadmat(file).items() if name[0] != "_"}
            labels, changed = list(variables["labels"][0]), io.BytesIO()
            scipy.io.savemat(changed, variables | {"labels": "".join(changes.get(*each) for each in enumerate(labels))})
            return changed.getvalue()
        places = list(_LABEL.finditer(data))[: len(version.rows)]
        assert [match[0].decode() for match in places] == [row.label for row in version.rows], data
        for index in sorted(changes, reverse=True):
            data = data[: places[index].start()] + changes[index].encode() + data[places[index].end() :]
        return data

    def edit_elsewhere(self, who):
        file, version = self.pick_file()
        if file and version.rows and self.characters:
            index, rows = self.rng.randrange(len(version.rows)), list(version.rows)
            if rows[index].label.endswith("x"):
                return  # If only one renamed row were left, it would be just like a correction.
            label = self.characters.pop() if version.format == "notmat" else self.new_label()
            self.overridden |= {rows[index].key} if rows[index].by_person else set()
            rows[index] = replace(rows[index], label=label, by_person=True)
            self.decided.add(rows[index].key)
            self.log[-1] += f" {rows[index].key}"
            self.rewrite(file, self.relabel(file, version, {index: label}), replace(version, rows=tuple(rows)))

    def rename_type(self, who):
        """A script's work, on a type that the file has only as proposals, and more than once in each recording."""
        file, version = self.pick_file()
        if file and version.format != "notmat":
            old = self.rng.choice(GUESSES)
            chosen = {index: row for index, row in enumerate(version.rows) if row.label == old}
            counts = [sum(row.recording == name for row in chosen.values()) for name in RECORDINGS]
            if chosen and 1 not in counts and not any(row.by_person for row in chosen.values()):
                rows = tuple(replace(row, label=old + "x") if row.label == old else row for row in version.rows)
                data = self.relabel(file, version, dict.fromkeys(chosen, old + "x"))
                self.log[-1] += f" {old}"
                self.rewrite(file, data, replace(version, rows=rows))

    def resave(self, who):
        """With fewer decimals and Windows' line ends."""
        file, version = self.pick_file()
        if file and version.format == "notmat" and version.rows:
            self.rewrite(file, self.relabel(file, version, {}), version)
        elif file and version.format != "notmat":
            places = self.rng.choice([3, 4, 6])
            data = re.sub(rb"(?<![\w.])\d\.\d{5,}", lambda time: b"%.*f" % (places, float(time[0])), file.read_bytes())
            self.rewrite(file, data.replace(b"\r", b"").replace(b"\n", b"\r\n"), version)

    def rename(self, who):
        file, _ = self.pick_file()
        if file and not (renamed := file.with_name(f"final {file.name}")).exists():
            file.rename(renamed)

    def copy(self, who):
        """Someone opens a file, and will save it later."""
        if file := self.pick_file()[0]:
            self.copies.append((file, file.read_bytes()))

    def save_over(self, who):
        if self.copies:
            file, data = self.copies.pop(0)
            self.log[-1] += f" {file.name}"
            if file.exists():
                self.set_aside |= self.in_files([file])  # That is no doing of Ortolan's.
                file.unlink()
            file.write_bytes(data)

    def lose_manifest(self, who):
        (self.out / MANIFEST_NAME).unlink(missing_ok=True)
        self.lost_manifests += 1

    def take_in(self, who):
        file, version = self.pick_file()
        if not file or not version.rows:
            return
        if version.manifest < self.lost_manifests and not FORMATS[version.format].holds_states:
            return  # The one case that nothing can tell: a format without states, parted from its manifest.
        workspace, before = self.projects[who], self.held(who)
        paired = None if FORMATS[version.format].join else workspace.recording(version.rows[0].recording).id
        (reading,) = workspace.imports.read_many([file], recording=paired)
        workspace.imports.accept([reading])
        sure = set() if reading.questions else self.in_files([file])  # In doubt, it waits in the file for an answer.
        assert not (lost := (before | sure) - self.overridden - self.held(who)), f"{lost} went"

    def back_up(self, who):
        self.projects[who].save_copy(path := self.folder / f"{who}.ortolan")
        self.saved[who] = path

    def restore(self, who):
        if who in self.saved:
            self.set_aside |= self.held(who)  # The replaced project file is kept.
            self.projects[who].close()
            backups.restore(self.projects[who].folder / "project.ortolan", self.saved[who])
            self.projects[who] = ortolan.open_project(self.projects[who].folder, jobs=1)

    def merge(self, who):
        self.projects[1 - who].save_copy(path := self.folder / "sent.ortolan")
        self.projects[who].merge_copy(path)


if __name__ == "__main__":
    for seed in range(int(sys.argv[2]) if sys.argv[2:] else 0, int(sys.argv[1])):
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["ORTOLAN_HOME"] = scratch
            try:
                History(Path(scratch), seed).play(60)
            except Exception as error:
                error.add_note(f"seed {seed}")
                raise
    print("No decision was lost, and no proposal was confirmed without a person.")
