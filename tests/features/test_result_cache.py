from ortolan.core.proposals import Proposals
from ortolan.features.labelling.prediction import Labelled
from ortolan.features.labelling.result_cache import ResultCache
from ortolan.io.places import user_folder


def test_a_result_comes_back_only_whole_and_for_its_own_stamp(tmp_path):
    found = Proposals.from_probabilities(["a", "é"], [[1, 2], [3, 4]], [[0.9, 0.1], [0.3, 0.7]])
    named = Proposals.from_probabilities(["a", "é"], [], [])
    ResultCache(tmp_path).put("x.wav", "one", Labelled(found, named))
    cache = ResultCache(tmp_path)
    assert [side.syllables() for side in cache.get("x.wav", "one")] == [found.syllables(), []]
    assert cache.get("x.wav", "two") is None
    assert ResultCache(tmp_path / "other").get("x.wav", "one") is None
    (file,) = (user_folder("cache") / "batches").iterdir()
    file.write_bytes(file.read_bytes()[: -found.rows.itemsize])
    assert cache.get("x.wav", "one") is None
