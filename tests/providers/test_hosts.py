"""Which provider a host is known to be."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mycomodel.providers.table import GENERIC, PROVIDERS, provider_at


@pytest.mark.parametrize("row", [p for p in PROVIDERS.values() if p.hosts], ids=lambda p: p.name)
@given(data=st.data())
def test_every_host_that_a_row_describes_finds_it(row, data):
    host = data.draw(st.from_regex(re.compile(row.hosts, re.ASCII), fullmatch=True))
    assert provider_at(host) is row


@pytest.mark.parametrize("host", ["", "localhost", "127.0.0.1", "api.openai.com.example.org"])
def test_any_other_is_generic(host):
    assert provider_at(host).name == GENERIC
