import os

import pytest

from loopback import Loopback

VENDOR_PREFIXES = ("ANTHROPIC_", "OPENAI_", "AZURE_", "GOOGLE_", "GEMINI_", "AWS_", "BOTO_")


@pytest.fixture
def server(monkeypatch, tmp_path):
    """The loopback server, with no proxy, key or profile left that could send a client elsewhere."""
    for name in list(os.environ):
        if name.startswith(VENDOR_PREFIXES) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("NO_PROXY", "*")  # macOS and Windows have proxy settings outside the environment
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    with Loopback() as loopback:
        yield loopback


@pytest.fixture(params=["object", "model_dump"])
def form(request):
    """Hosts pass on an SDK's object as it is, or its dump. Both must give the same figures."""
    if request.param == "object":
        return lambda value: value
    return lambda value: value.model_dump(warnings=False)  # the SDKs build objects that their own types do not fit


@pytest.fixture
def feed(form):
    """Feeds each event as it arrives, since the stream helpers change their snapshots in place."""

    def feed_all(meter, events):
        for event in events:
            meter.feed(form(event))

    return feed_all
