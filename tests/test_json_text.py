import pytest

from mycomodel._util.json_text import MAX_DEPTH, decode_checked


@pytest.mark.parametrize(("opener", "closer"), [("[", "]"), ('{"a":', "}")])
def test_nesting_is_accepted_up_to_the_limit(opener, closer):
    def nested(depth):
        return opener * depth + '"[{"' + closer * depth

    assert decode_checked(nested(MAX_DEPTH))
    for depth in (MAX_DEPTH + 1, 100_000):
        with pytest.raises(ValueError, match="deep"):
            decode_checked(nested(depth))


@pytest.mark.parametrize("number", ["NaN", "-Infinity", "1e999"])
def test_a_long_text_may_not_hold_a_non_finite_number(number):
    with pytest.raises(ValueError, match="non-finite"):
        decode_checked("[" + "[]," * 1000 + number + "]")
