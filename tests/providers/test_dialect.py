"""A `Dialect` changes only the fields given, and is checked when it is made."""

import pickle

import msgspec
import pytest

import mycomodel as myco
from mycomodel.providers.resolution import dialect_of
from mycomodel.providers.table import COMPATIBLE
from tests.support import ASK, COMPLETIONS, WEATHER, codec, sent


def test_the_defaults_give_every_field():
    assert COMPATIBLE.given().keys() == set(myco.Dialect.__struct_fields__)


def test_the_providers_and_the_models_rules_stay():
    usual = myco.connect("zai", "glm-5.3", auth_token="k")
    own = myco.connect("zai", "glm-5.3", auth_token="k", dialect=myco.Dialect(alternates=True))
    changed = dialect_of(own.config).given().items() ^ dialect_of(usual.config).given().items()
    assert changed == {("alternates", True), ("alternates", False)}


def test_the_callers_word_outranks_the_catalogue():
    dialect = myco.Dialect(provider="openai", efforts=["low"], reasons_with_tools=True)
    model = codec(COMPLETIONS, api_id="gpt-6-astra", thinking="effort", dialect=dialect)
    assert sent(model, ASK, effort="max", tools=[WEATHER])["reasoning_effort"] == "low"


@pytest.mark.parametrize(
    "fields",
    [
        {"call_id": "call_{name}"},
        {"call_id": "call_{index}"},
        {"call_id": "call_{"},
        {"efforts": ("hard",)},
        {"limit_field": "max_new_tokens"},
        {"alternates": "no"},
        {"default_output_tokens": 0},
        {"key_header": "a\nb"},
        {"key_header": ""},
        {"anthropic_version": "a\nb"},
        {"unsupported_options": ("bogus",)},
    ],
    ids=str,
)
def test_a_value_that_cannot_work_is_refused(fields):
    with pytest.raises(ValueError, match=f"Dialect.{next(iter(fields))}"):
        myco.Dialect(**fields)


def test_it_stays_partial_when_stored():
    dialect = myco.Dialect(efforts=["low"], thinking_off=None)
    stored = msgspec.json.decode(msgspec.json.encode(dialect), type=myco.Dialect)
    for copy in (stored, pickle.loads(pickle.dumps(dialect))):
        assert copy.given() == {"efforts": (myco.Effort.LOW,), "thinking_off": None}
