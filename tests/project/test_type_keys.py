import pytest


@pytest.mark.parametrize(("chosen", "key"), [(False, "2"), (True, "e")])
def test_only_an_automatic_key_gives_way_to_a_later_capital(workspace, song, chosen, key):
    workspace.edit.add(song, (1.0, 1.1), "E2")
    assert workspace.repertoire.keys_by_name() == {"E2": "e"}
    if chosen:
        workspace.repertoire.set_key("E2", "e")
    workspace.edit.add(song, (2.0, 2.1), "E")
    assert workspace.repertoire.keys_by_name() == workspace.repertoire.keys_by_name() == {"E": "E", "E2": key}
