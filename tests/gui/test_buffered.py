import time

import numpy as np
import pytest

from ortolan.core.sound import ArraySound
from ortolan.dsp import spectrogram
from ortolan.gui.views.buffered import BufferedSound, CoalescedSound


class SlowDrive:
    def __init__(self, sound):
        self.sound, self.rate_hz, self.frames, self.reads = sound, sound.rate_hz, sound.frames, 0

    def read(self, start=0, stop=None):
        self.reads += 1
        time.sleep(0.005)
        return self.sound.read(start, stop)


@pytest.mark.parametrize(("wrap", "most_reads"), [(BufferedSound, 1), (CoalescedSound, 6)])
def test_a_slow_drive_gives_the_same_picture_from_few_reads(wrap, most_reads):
    sound = ArraySound(np.random.default_rng(0).normal(0, 0.1, 3_000_000).astype("f4"), 32_000)
    drive, asked = SlowDrive(sound), (-40_000, 100, 32_768, 512)
    assert np.array_equal(spectrogram.columns(wrap(drive), *asked), spectrogram.columns(sound, *asked))
    assert drive.reads <= most_reads
