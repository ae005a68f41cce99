import pytest

from toruslab import _core


@pytest.fixture(autouse=True)
def _empty_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _short_rounds(monkeypatch):
    monkeypatch.setattr("toruslab.measure.timing.ROUND_SECONDS", 0.001)


@pytest.fixture
def no_keys(monkeypatch):
    """Fails the test if it goes as far as making a key."""
    monkeypatch.setattr(_core, "KeyStore", lambda *_, **__: pytest.fail("made a key store"))


@pytest.fixture
def measure(toruslab, tiny_file):
    """Runs `toruslab measure --json` on the tiny set."""

    def invoke(technique, *options, params=tiny_file):
        return toruslab("measure", technique, "--params", params, "--json", "--seed", 1, *options)

    return invoke


@pytest.fixture
def small():
    """Settings to pin in a search. On these a bootstrap takes a few milliseconds."""
    return {"ring.degree": 256, "ring.rank": 3, "keyswitch.method": "multiply"}
