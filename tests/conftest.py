from pathlib import Path

import pytest
from hypothesis import settings
from platformdirs import user_cache_path

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def _make_home(folder, monkeypatch):
    """An empty home, but for the converted models, which are kept between runs."""
    models = user_cache_path("kvqa-tests") / "models"
    models.mkdir(parents=True, exist_ok=True)
    (folder / "models").symlink_to(models)
    monkeypatch.setenv("KVQA_HOME", str(folder))
    return folder


@pytest.fixture(scope="session", autouse=True)
def session_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        yield _make_home(tmp_path_factory.mktemp("home"), monkeypatch)


@pytest.fixture
def home(tmp_path_factory, monkeypatch):
    """A home of the test's own."""
    return _make_home(tmp_path_factory.mktemp("home"), monkeypatch)


@pytest.fixture(scope="session")
def cases():
    return Path(__file__).parent / "cases"


@pytest.fixture(scope="session")
def data():
    """The benchmarks' own files, where they lie beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the benchmark data is not here")
    return folder


@pytest.fixture
def write(tmp_path):
    """Make a file in the test's folder."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
