from contextlib import closing

import ortolan
from tests.support.songs import write_bird


def test_a_watch_can_be_closed_like_a_generator(tmp_path):
    write_bird(tmp_path / "bird", labelled=1, unlabelled=0)
    with closing(ortolan.watch(tmp_path / "bird", ortolan.train(tmp_path / "bird").model, tmp_path / "out")) as rounds:
        assert len(next(rounds).files) == 1
    assert list(rounds) == []
