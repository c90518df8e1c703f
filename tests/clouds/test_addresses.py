"""Where `connect` points, and what it refuses. Nothing here is sent."""

import json
from urllib.parse import unquote, urlsplit

import pytest

import mycomodel as myco
from tests.auth.support import static_session
from tests.support import ANTHROPIC, ASK, COMPLETIONS, RESPONSES, codec, outcome

RUNTIME = "https://bedrock-runtime.eu-west-3.amazonaws.com"
MANTLE = "https://bedrock-mantle.eu-west-3.api.aws"
VERTEX, GLOBAL = "https://aiplatform.googleapis.com", "projects/p/locations/global"
REGIONAL = "https://us-east5-aiplatform.googleapis.com"
AZURE = "https://acme.services.ai.azure.com"
CLAUDE, GEMINI = "claude-opus-4-7", "gemini-3.8-flash"
TO_CLAUDE = f"publishers/anthropic/models/{CLAUDE}:streamRawPredict"
TO_GEMINI = f"publishers/google/models/{GEMINI}:streamGenerateContent?alt=sse"
PARIS = {"region": "eu-west-3"}


def request_of(provider, api_id, **settings):
    model = myco.connect(provider, api_id, **{"auth_token": "k"} | settings)
    return myco.Codec(model.config).request(ASK)


@pytest.mark.parametrize(
    ("api_id", "settings", "url"),
    [
        ("us.amazon.n-v1:0", PARIS, f"{RUNTIME}/model/us.amazon.n-v1%3A0/converse-stream"),
        ("m", {"region": " eu-west-3\n"}, f"{RUNTIME}/model/m/converse-stream"),
        ("m", {"base_url": "http://gate/aws/"}, "http://gate/aws/model/m/converse-stream"),
        (CLAUDE, PARIS | {"protocol": ANTHROPIC}, f"{RUNTIME}/anthropic/v1/messages"),
        *(
            (CLAUDE, {"base_url": base, "protocol": ANTHROPIC}, f"{MANTLE}/anthropic/v1/messages")
            for base in (MANTLE, f"{MANTLE}/anthropic/", f"{MANTLE}/anthropic/v1")
        ),
        ("openai.gpt-oss-20b", PARIS | {"protocol": RESPONSES}, f"{RUNTIME}/openai/v1/responses"),
        *(
            (api_id, {"base_url": MANTLE + base, "protocol": RESPONSES}, MANTLE + path)
            for api_id, base, path in [
                ("openai.gpt-5.6-sol", "", "/openai/v1/responses"),
                ("openai.gpt-oss-20b", "", "/v1/responses"),
                ("openai.gpt-oss-20b", "/openai", "/openai/v1/responses"),
                ("openai.gpt-5.6-sol", "/v1", "/v1/responses"),
            ]
        ),
    ],
)
def test_bedrock(api_id, settings, url):
    assert request_of("bedrock", api_id, **settings).url == url


@pytest.mark.parametrize(
    ("api_id", "settings", "url"),
    [
        (GEMINI, {}, f"{VERTEX}/v1beta1/{GLOBAL}/{TO_GEMINI}"),
        (f"publishers/google/models/{GEMINI}", {}, f"{VERTEX}/v1beta1/{GLOBAL}/{TO_GEMINI}"),
        (GEMINI, {"project": None}, f"{VERTEX}/v1beta1/{TO_GEMINI}"),
        (GEMINI, {"base_url": "http://gate/g/v1"}, f"http://gate/g/v1/{GLOBAL}/{TO_GEMINI}"),
        (CLAUDE, {}, f"{VERTEX}/v1/{GLOBAL}/{TO_CLAUDE}"),
        (
            CLAUDE,
            {"base_url": REGIONAL},
            f"{REGIONAL}/v1/projects/p/locations/us-east5/{TO_CLAUDE}",
        ),
        (CLAUDE, {"base_url": f"{VERTEX}/v1/{GLOBAL}"}, f"{VERTEX}/v1/{GLOBAL}/{TO_CLAUDE}"),
        (
            GEMINI,
            {"protocol": COMPLETIONS},
            f"{VERTEX}/v1/{GLOBAL}/endpoints/openapi/chat/completions",
        ),
    ],
)
def test_vertex(api_id, settings, url):
    assert request_of("vertex", api_id, **{"project": "p"} | settings).url == url


@pytest.mark.parametrize(
    ("api_id", "base", "path"),
    [
        ("prod", "/", "/openai/v1/responses"),
        ("prod", "/openai/v1", "/openai/v1/responses"),
        ("prod", "?api-version=1", "/openai/responses?api-version=1"),
        ("prod", "/openai/deployments/d?v=1", "/openai/deployments/d/chat/completions?v=1"),
        (CLAUDE, "", "/anthropic/v1/messages"),
        ("prod", "/anthropic", "/anthropic/v1/messages"),
        ("prod", "/anthropic/v1/messages", None),
        ("prod", "/openai/responses?api-version=1", None),
        ("prod", "/openai/deployments/d/chat/completions?api-version=1", None),
    ],
)
def test_azure(api_id, base, path):
    assert request_of("azure", api_id, base_url=AZURE + base).url == AZURE + (path or base)


@pytest.mark.parametrize("ending", ["", "/publishers/{}"])
@pytest.mark.parametrize(
    ("protocol", "api_id", "publisher", "path"),
    [
        (ANTHROPIC, CLAUDE, "anthropic", TO_CLAUDE),
        ("gemini-generate-content", GEMINI, "google", TO_GEMINI),
    ],
)
def test_new_knows_vertex_by_its_host(protocol, api_id, publisher, path, ending):
    base = f"{VERTEX}/v1/{GLOBAL}"
    url = base + ending.format(publisher)
    request = codec(protocol, api_id=api_id, base_url=url, auth_token="t").request(ASK)
    assert (request.url, request.headers()["authorization"]) == (f"{base}/{path}", "Bearer t")


def test_a_vpc_endpoint_is_known_as_bedrock():
    url = "https://vpce-0a-b.bedrock-runtime.eu-west-3.vpce.amazonaws.com/anthropic"
    request = codec(ANTHROPIC, base_url=url, auth_token="k").request(ASK)
    assert request.headers()["authorization"] == "Bearer k"


@pytest.mark.parametrize(
    ("api_id", "options", "version"),
    [
        (CLAUDE, {}, "2026-10-21"),
        ("claude-haiku-4-5@20251001", {}, "vertex-2023-10-16"),
        (CLAUDE, {"extra_body": {"top_k": 1}}, "vertex-2023-10-16"),
        (CLAUDE, {"extra_body": {"anthropic_version": "mine"}}, "mine"),
    ],
)
def test_the_version_in_a_vertex_body(api_id, options, version):
    request = request_of("vertex", api_id, project="p", **options)
    assert json.loads(request.body)["anthropic_version"] == version


def test_a_dialect_names_the_only_header_for_a_key():
    dialect = myco.Dialect(key_header="Ocp-Key")
    headers = request_of("azure", CLAUDE, base_url=AZURE, dialect=dialect).headers()
    assert [name for name, value in headers.items() if value == "k"] == ["ocp-key"]


@pytest.mark.parametrize(
    "text", ["", ".", "..", "a/b", "a?b", "a#", "a@b", "a b", "a\nb", "%2e", "é-a-1", "a-\u0661"]
)
@pytest.mark.parametrize(
    ("provider", "name"), [("bedrock", "region"), ("vertex", "project"), ("vertex", "location")]
)
def test_a_place_that_is_no_name_is_refused(provider, name, text):
    settings = {"project": "p"} if provider == "vertex" else {}
    with pytest.raises(myco.ModelCreationError, match=f"{name} must be a name such as"):
        request_of(provider, "m", **settings | {name: text})


IDS_IN_PATHS = pytest.mark.parametrize(
    ("provider", "settings"),
    [
        ("bedrock", PARIS),
        ("vertex", {"project": "p"}),
        ("vertex", {"project": "p", "protocol": ANTHROPIC}),
        ("azure", {"base_url": f"{AZURE}/openai?api-version=1", "protocol": COMPLETIONS}),
    ],
)


@IDS_IN_PATHS
@pytest.mark.parametrize("api_id", ["../../x", "a?b=c#d", "a:b;c", "a%2Fb", "é \n\\", "//h/"])
def test_an_id_stays_one_segment(provider, settings, api_id):
    usual, odd = (urlsplit(request_of(provider, each, **settings).url) for each in ("ID", api_id))
    before, after = usual.path.split("ID")
    segment = odd.path.removeprefix(before).removesuffix(after)
    assert odd._replace(path="") == usual._replace(path="")
    assert unquote(segment) == api_id
    assert set(segment).isdisjoint("/:;\\")


@IDS_IN_PATHS
def test_an_id_of_dots_is_refused(provider, settings):
    with pytest.raises(myco.ModelCreationError, match="cannot be a model's id"):
        request_of(provider, "..", **settings)


@pytest.mark.parametrize(
    ("provider", "api_id", "settings", "words"),
    [
        ("bedrock", "m", {}, "needs a region"),
        ("bedrock", "m", PARIS | {"auth_token": ""}, r"pass auth=AwsAuth\(\)"),
        ("bedrock", "m", {"base_url": MANTLE}, "Mantle has no Converse"),
        ("bedrock", "m", {"base_url": RUNTIME, "region": "us-east-1"}, "is in eu-west-3"),
        ("bedrock", "m", PARIS | {"protocol": "ollama-chat"}, "has no ollama-chat"),
        ("bedrock", "m", {"base_url": "gateway"}, "must be a URL"),
        ("vertex", CLAUDE, {}, "needs a project"),
        ("vertex", GEMINI, {"location": "us"}, "needs a project"),
        ("vertex", GEMINI, {"auth_token": "", "auth": myco.GoogleAuth()}, "needs a project"),
        ("vertex", GEMINI, {"project": "p", "auth_token": ""}, r"pass auth=GoogleAuth\(\)"),
        ("vertex", GEMINI, {"base_url": f"{VERTEX}/v1/{GLOBAL}", "project": "q"}, "differs"),
        ("vertex", GEMINI, PARIS, "takes no region; that setting is for bedrock"),
        ("openai", "m", {"project": "p"}, "takes no project"),
    ],
)
def test_a_slip_names_its_cause(provider, api_id, settings, words):
    with pytest.raises(myco.ModelCreationError, match=words):
        request_of(provider, api_id, **settings)


@pytest.mark.parametrize(
    "settings", [{"base_url": "http://me:secret@gate"}, {"headers": {"Authorization": "Basic x"}}]
)
def test_auth_shares_its_header_with_nothing(settings):
    with pytest.raises(myco.ModelCreationError, match="Authorization header") as caught:
        myco.connect("bedrock", "m", auth=myco.AwsAuth(static_session()), **PARIS, **settings)
    assert "secret" not in str(caught.value)


def test_what_claude_takes_on_bedrock():
    def capabilities(api_id):
        return myco.connect("bedrock", api_id, auth_token="k", **PARIS).capabilities

    assert capabilities("global.anthropic.claude-opus-5-5").structured_output
    assert capabilities("us.anthropic.claude-3-7-sonnet-20250219-v1:0").max_output_tokens == 64_000


@pytest.mark.parametrize(
    ("api_id", "settings", "thinking"),
    [
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", {"temperature": 0}, None),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", {"effort": "low"}, "enabled"),
        ("us.anthropic.claude-sonnet-4-6", {"temperature": 0}, None),
        ("us.anthropic.claude-opus-4-7", {}, None),
        ("profile", {"base_model": "claude-opus-4-7"}, None),
        ("us.anthropic.claude-sonnet-5", {}, "adaptive"),
    ],
)
def test_without_an_effort_claude_on_converse_does_as_it_would_unasked(api_id, settings, thinking):
    body = json.loads(request_of("bedrock", api_id, **PARIS, **settings).body)
    assert body.get("additionalModelRequestFields", {}).get("thinking", {}).get("type") == thinking


@pytest.mark.parametrize("make", [myco.Codec.request, myco.Codec.count_request])
@pytest.mark.parametrize("protocol", ["bedrock-converse", ANTHROPIC, RESPONSES])
def test_a_path_that_bedrock_lacks_is_not_retried_though_it_answers_200(protocol, make):
    unknown = {"__type": "com.amazon.coral.service#UnknownOperationException"}
    model = myco.connect("bedrock", CLAUDE, protocol=protocol, auth_token="k", **PARIS)
    decoder = make(myco.Codec(model.config), ASK).decoder(200, {"content-type": "application/json"})
    body = json.dumps({"Output": unknown, "Version": "1.0"}).encode()
    error = outcome(decoder.feed(body) + decoder.end())
    assert (error.code, error.retryable) == ("UnknownOperationException", False)
    assert "check base_url" in str(error)
