"""All that a user can see of a project, as JSON data, through calls that every release has."""

import json
from dataclasses import astuple


def described(workspace, individual=""):
    def row(each):
        return [
            *each.span,
            each.label,
            each.state,
            each.confidence,
            each.guesses,
            each.pinned,
            each.band_hz,
            each.extra,
        ]

    recordings = {
        one.path: {
            "checked": [[start, min(stop, 99)] for start, stop in one.checked],
            "settings": [one.note, one.excluded, one.channel, one.segmentation and astuple(one.segmentation)[:3]],
            "syllables": [row(each) for each in workspace.syllables(one.id, rejections=True)],
        }
        for one in workspace.recordings()
    }
    learning, audit = workspace.learning, workspace.audit.report()
    everything = {
        "recordings": recordings,
        "types": [[each.name, each.key, each.colour, each.confirmed] for each in workspace.repertoire.types()],
        "models": [[each.id, each.created, each.types] for each in learning.history],
        "learning": [learning.method, learning.current.id, learning.model().types, learning.frozen],
        "results": [astuple(workspace.results.pitch_window("a", individual)), workspace.results.song_gap_s],
        "audit": [audit.started, audit.stale, audit.next, audit.recordings],
    }
    return json.loads(json.dumps(everything))
