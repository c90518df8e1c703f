"""What a Bedrock model id shows."""

import pytest

from mycomodel.providers.converse import parse_model_id, without_geo

ARN = "arn:aws:bedrock:us-east-1:123456789012"


@pytest.mark.parametrize(
    ("model_id", "vendor", "version"),
    [
        ("us-gov.anthropic.claude-3-7-sonnet-20250219-v1:0", "anthropic", (3, 7)),
        ("anthropic.claude-opus-4-20250514-v1:0", "anthropic", (4, 0)),
        (f"{ARN}:inference-profile/eu.anthropic.claude-opus-4-6-v1", "anthropic", (4, 6)),
        ("claude-sonnet-5", "anthropic", (5, 0)),
        ("meta.llama3-8b-instruct-v1:0", "meta", (3, 0)),
        ("meta.llama3-1-8b-instruct-v1:0", "meta", (3, 1)),
        ("amazon.nova-pro-v1:0:300k", "amazon", (0, 0)),
        ("deepseek.v3.2", "deepseek", (3, 2)),
        (f"{ARN}:provisioned-model/a1b2c3", "", (0, 0)),
    ],
)
def test_vendor_and_version(model_id, vendor, version):
    parsed = parse_model_id(model_id)
    assert (parsed.vendor, parsed.version) == (vendor, version)


@pytest.mark.parametrize("prefix", ["", "global.", "us-gov.", f"{ARN}:inference-profile/us."])
def test_the_foundation_model_behind_a_profile(prefix):
    assert without_geo(prefix + "amazon.nova-pro-v1:0") == "amazon.nova-pro-v1:0"
