"""The fake must not be stricter than the providers: they answered all of these with 200."""

from mycomodel.testing import FakeProvider
from mycomodel.testing.fake.servers import SERVERS
from tests.support import corpus
from tests.support.raw_http import PATHS, post


@corpus.needed
@corpus.each("requests")
def test_a_recorded_request_is_accepted(case):
    body = dict(case["body"])
    if case["provider"] == "vertex":  # which has the version in the body and the model in the URL
        del body["anthropic_version"]
        body["model"] = "claude-sonnet-4-5"
    server = case["provider"] if case["provider"] in SERVERS else "generic"
    with FakeProvider(server=server, check_signatures=False) as provider:
        status, _, answer = post(provider.url + PATHS[case["protocol"]], body)
    assert status == 200, answer
