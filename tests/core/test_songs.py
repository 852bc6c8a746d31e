from ortolan.core.songs import separator, song_type, split_songs
from ortolan.core.syllables import Syllable


def sung(labels, start_s=0.0):
    return [Syllable(start_s + 0.1 * index, start_s + 0.1 * index + 0.06, label) for index, label in enumerate(labels)]


def test_songs_split_at_long_gaps():
    syllables = sung("aaabb") + sung("cb", 2.0)
    first, second = split_songs(syllables)
    assert (first.variant, first.song_type) == (tuple("aaabb"), tuple("ab"))
    assert second.span == (2.0, 2.16)
    assert len(split_songs(syllables, gap_s=2.0)) == 1
    assert split_songs([]) == []


def test_a_long_overlapping_syllable_holds_a_song_together():
    (song,) = split_songs([Syllable(0.0, 3.0, "a"), Syllable(0.1, 0.2, "b"), Syllable(2.5, 2.6, "c")])
    assert song.span == (0.0, 3.0)


def test_a_type_that_returns_counts_again():
    assert song_type(["DC", "DC", "Te", "DC"]) == ("DC", "Te", "DC")


def test_spelling_keeps_long_labels_apart():
    assert separator("ab").join("aab") == "aab"
    assert separator(["a", "b", "ab"]).join(["a", "b"]) == "a b"
    assert separator(["long call", "a"]).join(["a", "long call"]) == "a | long call"
