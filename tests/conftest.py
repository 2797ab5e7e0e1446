import os
import tempfile
import threading

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# huggingface_hub reads these when it is imported, and must not find the user's token.
_HUB_HOME = tempfile.TemporaryDirectory()
os.environ |= {"HF_HOME": _HUB_HOME.name, "HF_TOKEN": ""}

import hub_mock
import pytest
from hypothesis import HealthCheck, settings

import inspector

import checkpoints
import tokenizers_1
from helpers import download

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("EXAMPLES", "100")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Keep every test away from the user's own settings and caches."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("TOKEN_INSPECTOR_HOME", str(folder))
    others = tmp_path_factory.mktemp("others")
    for name in ("HOME", "USERPROFILE", "HF_HOME", "HF_HUB_CACHE", "TIKTOKEN_CACHE_DIR", "OLLAMA_MODELS"):
        monkeypatch.setenv(name, str(others / name.lower()))
    monkeypatch.setattr("inspector.library.ollama.SERVICE_STORE", others / "ollama_service")
    return folder


@pytest.fixture(autouse=True)
def _no_leaked_threads():
    before = set(threading.enumerate())
    yield
    assert set(threading.enumerate()) <= before


@pytest.fixture
def hub(monkeypatch):
    with hub_mock.serving(monkeypatch) as server:
        yield server


@pytest.fixture
def offline(monkeypatch):
    with hub_mock.unreachable(monkeypatch):
        yield


@pytest.fixture(scope="session")
def starter():
    return inspector.load("starter")


@pytest.fixture(scope="session")
def gpt2_folder(tmp_path_factory):
    return download(
        "openai-community/gpt2", ("vocab.json", "merges.txt"), tmp_path_factory.mktemp("downloads") / "gpt2"
    )


@pytest.fixture(scope="session")
def gpt2(gpt2_folder):
    return inspector.load(gpt2_folder)


_QUICK_FOLDERS = {"engine", "formats", "checkpoint", "checks"}
_SLOW_FILES = {
    "test_auto_tokenizer.py",
    "test_commit.py",
    "test_mutations.py",
    "test_version_2.py",
    "test_conversions.py",
}


@pytest.hookimpl(tryfirst=True)  # The marks must be there before -m chooses by them.
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name in _QUICK_FOLDERS and item.path.name not in _SLOW_FILES:
            item.add_marker("quick")


@pytest.fixture(scope="session")
def newer(tmp_path_factory):
    """`tokenizers` 1.0, beside the 0.23 that is installed."""
    folder = tmp_path_factory.mktemp("tokenizers-1")
    if problem := tokenizers_1.install(folder):
        pytest.skip(f"{tokenizers_1.REQUIREMENT} could not be installed: {problem}")
    oracle = tokenizers_1.Tokenizers1(folder)
    with oracle.process:
        yield oracle


def pytest_unconfigure():
    _HUB_HOME.cleanup()


@pytest.fixture(scope="session")
def chat_folder(tmp_path_factory):
    return checkpoints.chat_model(tmp_path_factory.mktemp("chat-model"))


@pytest.fixture(scope="session")
def chat_tokenizer(chat_folder):
    """Its padding is ID 0, its BOS 1 and its EOS 2."""
    return inspector.load(chat_folder)
