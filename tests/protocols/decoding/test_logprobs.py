import pytest

from mycomodel import TokenLogprob
from mycomodel.protocols.decoding.logprobs import at_most, read_logprobs

GOOD = {"token": "é", "logprob": -1}


@pytest.mark.parametrize(
    "odd",
    [None, "a", [], {"token": "a"}, {"logprob": 0}]
    + [GOOD | {"token": token} for token in (None, 7, [])]
    + [GOOD | {"logprob": logprob} for logprob in (None, "-1", 10**400)],
    ids=range(11),
)
def test_an_odd_entry_is_left_out(odd):
    token = TokenLogprob("é", -1.0)
    read = read_logprobs([odd, GOOD | {"top_logprobs": [GOOD, odd]}])
    assert repr(read) == repr([TokenLogprob("é", -1.0, (token,))])


@pytest.mark.parametrize("logprob", [float("-inf"), float("nan"), -1e9, -(10**400)], ids=range(4))
def test_a_token_is_one_that_json_can_hold(logprob):
    read = read_logprobs([{"token": "\ud83d", "logprob": logprob}])
    assert read == [TokenLogprob("\ufffd", -9999.0)]


def test_only_the_alternatives_that_were_asked_for_are_kept():
    tokens = read_logprobs([GOOD | {"top_logprobs": [GOOD] * count} for count in (1, 2, 3)])
    assert [len(token.alternatives) for token in at_most(tokens, 2)] == [1, 2, 2]
