"""Praat's pitch of the corpus's harmonic syllables, beside ours."""

import shutil
import subprocess
from collections import defaultdict

import numpy as np
import soundfile

from ortolan.analysis.pitch import PitchWindow, pitch_hz
from tests.support.audio import open_audio
from tests.support.corpus import CORPUS, truth

PRAAT = shutil.which("praat_nogui") or shutil.which("praat")
HARMONIC = 0.8
"""A type is harmonic if Praat finds a pitch in this share of its renditions, with quartiles within 10 %."""

_SCRIPT = """
form Pitch
    sentence folder .
    real floor 0
    real ceiling 0
    real start 0
    real stop 0
endform
files = Create Strings as file list: "files", folder$ + "/*.wav"
count = Get number of strings
for index to count
    selectObject: files
    name$ = Get string: index
    sound = Read from file: folder$ + "/" + name$
    pitch = To Pitch (ac): 0.001, floor, 15, "no", 0.03, 0.45, 0.01, 0.35, 0.14, ceiling
    median = Get quantile: start, stop, 0.5, "Hertz"
    appendInfoLine: median
    removeObject: sound, pitch
endfor
"""
_MARGIN_S = 0.02


def compare(bird, folder, most=30):
    """By harmonic type, (ours, Praat's) for some renditions.

    No window is chosen by hand: it is the middle fifth of the type, within a third of what Praat finds there.
    """
    by_type = defaultdict(list)
    for name, syllables in truth().items():
        if name.startswith(f"songs/{bird}/"):
            sound = open_audio(CORPUS / name)
            for each in syllables:
                by_type[each.label].append((sound, each.span))
    (script := folder / "pitch.praat").write_text(_SCRIPT)
    pairs = {}
    for index, (label, renditions) in enumerate(sorted(by_type.items())):
        renditions = renditions[:: max(len(renditions) // most, 1)][:most]
        if len(renditions) < 10:
            continue
        length_s = np.median([stop - start for _, (start, stop) in renditions])
        (clips := folder / f"{bird}{index}").mkdir()
        for place, (sound, (onset_s, _)) in enumerate(renditions):
            start, stop = (round((onset_s + at) * sound.rate_hz) for at in (-_MARGIN_S, length_s + _MARGIN_S))
            soundfile.write(clips / f"{place:04}.wav", sound.read(start, stop), round(sound.rate_hz), "FLOAT")
        span_s = 0.4 * length_s, 0.6 * length_s
        rough = _praat(script, clips, 400, 5000, span_s)
        if np.isfinite(rough).mean() < HARMONIC:
            continue
        low, middle, high = np.nanpercentile(rough, [25, 50, 75])
        if high - low < 0.1 * middle:
            window = PitchWindow(1000 * span_s[0], 1000 * span_s[1], middle / 1.33, middle * 1.33)
            ours = [pitch_hz(sound, np.array([span]), window)[0] for sound, span in renditions]
            pairs[label] = np.array(ours), _praat(script, clips, window.low_hz, window.high_hz, span_s)
    return pairs


def _praat(script, clips, low_hz, high_hz, span_s):
    arguments = script, clips, low_hz, high_hz, span_s[0] + _MARGIN_S, span_s[1] + _MARGIN_S
    command = [PRAAT, "--run", "--no-pref-files", *map(str, arguments)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    return np.array([np.nan if "undefined" in line else float(line) for line in lines])
