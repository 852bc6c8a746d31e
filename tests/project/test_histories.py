import pytest

from tests.support.annotations import WRITABLE
from tests.support.histories import History


@pytest.mark.parametrize("seed", range(len(WRITABLE)))
def test_no_decision_is_lost_and_no_proposal_is_confirmed_without_a_person(seed, tmp_path):
    History(tmp_path, seed).play(60)
