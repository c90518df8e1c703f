"""The configuration as plain data."""

import typing

import msgspec
import pytest

import mycomodel as myco
from tests.support import WEATHER

CLASSES = [
    value
    for name in myco.__all__
    if name.endswith(("Config", "ModelSpec", "RetryPolicy", "Dialect", "Options"))
    for value in [getattr(myco, name)]
]


@pytest.mark.parametrize("kind", CLASSES)
def test_type_hints_resolve(kind):
    assert typing.get_type_hints(kind).keys() >= set(getattr(kind, "__struct_fields__", ["seed"]))


def test_a_whole_configuration_is_read_from_plain_data():
    data = {
        "model": {"key": "k", "api_id": "m", "protocol": "openai-completions"},
        "backend_config": {
            "base_url": "http://127.0.0.1:9/v1",
            "auth_token": "t",
            "retry": {"max_attempts": 2},
            "dialect": {"efforts": ["low", "high"]},
        },
        "tools": [msgspec.to_builtins(WEATHER), {"definition": {"type": "web_search"}}],
        "options": {"temperature": 0},
    }
    config = msgspec.convert(data, myco.GenerativeModelConfig)
    assert config.backend_config == myco.OpenAIBackendConfig(
        base_url="http://127.0.0.1:9/v1",
        auth_token="t",
        retry=myco.RetryPolicy(2),
        dialect=myco.Dialect(efforts=(myco.Effort.LOW, myco.Effort.HIGH)),
    )
    assert config.tools == (WEATHER, myco.ProviderTool({"type": "web_search"}))
    assert msgspec.convert(msgspec.to_builtins(config), myco.GenerativeModelConfig) == config
    assert myco.new(config).config == config


@pytest.mark.parametrize("field", [{"auth_token": 5}, {"effort": "some"}, {"idle_timeout": "1"}])
def test_plain_data_is_checked(field):
    with pytest.raises(msgspec.ValidationError, match=min(field)):
        msgspec.convert({"base_url": "http://h"} | field, myco.OpenAIBackendConfig)


def test_options_cannot_repeat_a_field():
    spec = myco.ModelSpec("k", "m", "openai-completions")
    backend = myco.OpenAIBackendConfig(base_url="http://h")
    with pytest.raises(ValueError, match="headers is a field"):
        myco.GenerativeModelConfig(spec, backend, options={"headers": {"x-key": "secret"}})
