import pytest

from mycomodel.testing import FakeProvider


@pytest.fixture
def provider():
    with FakeProvider() as running:
        yield running
