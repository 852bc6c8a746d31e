import numpy as np
import pytest
import soundfile

import ortolan
from tests.support.projects import rows


def test_hoots_below_the_usual_band_are_found_in_a_band_of_their_own(tmp_path):
    time_s = np.arange(3 * 8000) / 8000
    hoots = (
        0.05
        * np.sin(2 * np.pi * 120 * time_s)
        * np.sin(np.pi * (time_s % 1 - 0.5) / 0.3)
        * (abs(time_s % 1 - 0.65) < 0.15)
    )
    (folder := tmp_path / "owl").mkdir()
    soundfile.write(folder / "owl.wav", hoots + np.random.default_rng(0).normal(0, 0.003, len(hoots)), 8000)
    assert rows(*ortolan.segment(folder, tmp_path / "out", jobs=1).files) == []
    found = rows(*ortolan.segment(folder, tmp_path / "out", band_hz=(60, 400), jobs=1).files)
    assert [float(row["onset_s"]) for row in found] == pytest.approx([0.5, 1.5, 2.5], abs=0.05)
    with pytest.raises(ortolan.OrtolanError):
        ortolan.segment(folder, tmp_path / "out", band_hz=(400, 60))
