"""A second person's labels, to compare with."""

from tests.support.songs import song


def write_table(path, table, header="file,onset_s,offset_s,label"):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in table)]) + "\n", encoding="utf-8")
    return path


def second_opinion():
    """Of `song0.wav`, with one difference of each kind. Every other onset is 9 ms late."""
    table = [["song0.wav", each.onset_s + 0.009, each.offset_s, each.label] for each in song(0)[1]]
    table[1][3] = "x"
    table[3][2] += 0.012
    del table[5]
    return [*table, ["song0.wav", 0.02, 0.05, "y"]]
