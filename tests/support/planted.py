"""Projects whose proposals are planted, so that a test knows every doubt whatever the labeller would say."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np

import ortolan
from ortolan.core.proposals import Proposals
from ortolan.dsp.synthesis import TYPES
from ortolan.project.storage.models import StoredProposals
from tests.support.songs import write_bird, write_song

MOTIF = "abcde" * 4


@cache
def small_model():
    with tempfile.TemporaryDirectory() as folder:
        write_bird(Path(folder), labelled=2, unlabelled=0)
        return ortolan.train([Path(folder)]).model


def plant(workspace, recording, syllables, changes=None):
    """Propose `syllables` with full confidence, but for `changes`: by index, None to miss it, else what differs."""
    rows = []
    for index, each in enumerate(syllables):
        if (change := (changes or {}).get(index, {})) is not None:
            chances = change.get("chances", {each.label: 1.0})
            flags = change.get("unfamiliar", False), change.get("offered", True)
            rows.append((change.get("span", each.span), [chances.get(name, 0.0) for name in TYPES], *flags))
    columns = map(np.array, zip(*rows, strict=True)) if rows else (np.zeros((0, 2)), np.zeros(0))
    found = Proposals.from_probabilities(TYPES, *columns)
    block = StoredProposals(
        workspace.learning.current.id, workspace.recording(recording).stamp, found, Proposals(TYPES, found.rows[:0])
    )
    workspace.views.put_proposals(recording, block)


def planted_project(folder, songs=6, labels=MOTIF):
    """An open project of faultless proposals, and the true syllables by the id of their recording."""
    written = {f"song{seed}.wav": write_song(folder / f"song{seed}.wav", seed, labels=labels) for seed in range(songs)}
    workspace = ortolan.open_project(folder, jobs=1)
    workspace.learning.start_from(small_model())
    workspace.learning.automatic = False
    truth = {workspace.recording(name).id: syllables for name, syllables in written.items()}
    for recording, syllables in truth.items():
        plant(workspace, recording, syllables)
    return workspace, truth
