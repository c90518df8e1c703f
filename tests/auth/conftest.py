import os

import botocore.credentials
import google.auth
import pytest

from tests.support.socket_fixtures import *  # noqa: F403


@pytest.fixture(autouse=True)
def no_real_credentials(monkeypatch, tmp_path):
    """No vendor's chain runs its search, and nothing is read from this machine."""

    def refuse(*_, **__):
        raise AssertionError("a test reached the vendor's chain")

    for name in [name for name in os.environ if name.startswith(("AWS_", "GOOGLE_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    monkeypatch.setattr(botocore.credentials.CredentialResolver, "load_credentials", refuse)
    monkeypatch.setattr(google.auth, "default", refuse)
