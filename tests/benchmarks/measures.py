"""The measures of sound against other implementations, on a zebra finch: `python -m tests.benchmarks.measures`.

It needs VocalPy, which ports the Sound Analysis Toolbox, and librosa, which comes with it.
"""

from pathlib import Path

import librosa
import numpy as np
import scipy.io
import scipy.signal
import soundfile
import vocalpy

from ortolan.analysis.song_dataset import SPECTRAL_MEASURES
from ortolan.analysis.spectral import spectral_measures
from ortolan.core.sound import ArraySound

BIRD = Path(__file__).resolve().parents[3] / "shared" / "corpus" / "songs" / "G402"
LOW_HZ, HIGH_HZ, FRAME = 500, 10_000, 409


def toolbox(samples, rate_hz):
    """Means over the frames that lie within the syllable. Its frequency modulation has no lowest frequency."""
    sound = vocalpy.Sound(samples[None].astype(float), rate_hz)
    found = vocalpy.feature.sat(sound, FRAME, freq_range=2 * HIGH_HZ / rate_hz, min_freq=LOW_HZ).data
    return {name: found[name].values[0, 5:-5].mean() for name in found}


def theirs(samples, rate_hz, bounds_s):
    band_pass = scipy.signal.butter(10, (LOW_HZ, HIGH_HZ), "band", fs=rate_hz, output="sos")
    filtered = scipy.signal.sosfiltfilt(band_pass, samples)
    squares, size = filtered**2, round(0.016 * rate_hz)
    levels = np.sort(squares[: len(squares) // size * size].reshape(-1, size).mean(axis=1))
    background = levels[: len(levels) // 10].mean()
    for start, stop in np.rint(bounds_s * rate_hz).astype(int):
        piece = samples[start:stop] - samples[start:stop].mean()
        hz, power = scipy.signal.welch(np.pad(piece, size), rate_hz, "cosine", size, 7 * size // 8, 8192, False)
        power *= (hz >= LOW_HZ) & (hz <= HIGH_HZ)
        low, high = (
            librosa.feature.spectral_rolloff(S=power[:, None], freq=hz, roll_percent=share).item()
            for share in (0.05, 0.95)
        )
        inside = toolbox(piece, rate_hz)
        yield {
            "peak_freq_hz": hz[power.argmax()],
            "lowest_freq_hz": low,
            "highest_freq_hz": high,
            "bandwidth_hz": high - low,
            "snr_db": 10 * np.log10(squares[start:stop].mean() / background),
            "wiener_entropy": inside["entropy"],
            "frequency_modulation_deg": np.degrees(toolbox(filtered[start:stop], rate_hz)["frequency_modulation"]),
            "goodness_of_pitch": inside["goodness_of_pitch"],
        }


def main(bird=BIRD):
    ours, others = [], []
    for path in sorted(bird.glob("*.wav"))[:12]:
        samples, rate_hz = soundfile.read(path, dtype="float32")
        notes = scipy.io.loadmat(f"{path}.not.mat")
        bounds_s = np.column_stack([notes["onsets"].ravel(), notes["offsets"].ravel()]) / 1000
        bounds_s = bounds_s[np.diff(bounds_s).ravel() > 0.02]
        ours.extend(spectral_measures(ArraySound(samples, rate_hz), bounds_s))
        others.extend(theirs(samples, rate_hz, bounds_s))
    print(f"{len(ours)} syllables")
    for name in others[0]:
        mine, other = np.array(ours)[:, list(SPECTRAL_MEASURES).index(name)], np.array([each[name] for each in others])
        print(
            f"{name}: r = {np.corrcoef(mine, other)[0, 1]:.3f}, median difference {np.median(mine - other):+.3g}, "
            f"median distance {np.median(np.abs(mine - other)):.3g}, of a median of {np.median(other):.4g}"
        )


if __name__ == "__main__":
    main()
