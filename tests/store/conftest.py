"""Every test that takes `url`, `till` or `lanes` runs on SQLite and on PostgreSQL."""

import shutil
from itertools import count
from types import SimpleNamespace

import pytest

from edgesig.lab.scratch_postgres import binaries, scratch_server
from edgesig.store import backup_file, clock, postgres
from tests.store.tills import Till


@pytest.fixture(scope="session")
def server():
    if not binaries():
        pytest.skip("PostgreSQL's server is not installed")
    with scratch_server() as running:
        yield running


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """A loaded machine is not a slow server."""
    monkeypatch.setattr(postgres, "PATIENCE", 60.0)
    monkeypatch.setattr(postgres, "SESSION", postgres.SESSION.replace("s';", "min';"))
    monkeypatch.setattr(clock, "JITTER", 2.0)


@pytest.fixture
def cheap_passphrase(monkeypatch):
    real = backup_file.Scrypt
    monkeypatch.setattr(backup_file, "Scrypt", lambda salt, size, **_: real(salt, size, 2, 1, 1))


@pytest.fixture
def new_url(request, tmp_path):
    numbers = count()

    def new(engine):
        if engine == "sqlite":
            return f"sqlite://{tmp_path}/store-{next(numbers)}.db"
        return request.getfixturevalue("server").new_store()

    return new


@pytest.fixture(params=["sqlite", "postgres"])
def engine(request):
    return request.param


@pytest.fixture
def url(engine, new_url):
    return new_url(engine)


@pytest.fixture
def device(tmp_path):
    """Opens a till. The same name is the same device, started again."""
    opened, numbers = [], count(10)

    def open_till(url, name="one", *, key_from=None, **settings):
        folder = tmp_path / name
        if key_from:
            folder.mkdir(exist_ok=True)
            shutil.copy(key_from.folder / "master.key", folder)
        opened.append(Till(folder, url, numbers, device=name, **settings))
        return opened[-1]

    yield open_till
    for till in opened:
        till.store.close()


@pytest.fixture
def till(device, url):
    """With ada enrolled."""
    till = device(url)
    till.enrol("ada")
    return till


@pytest.fixture
def lanes(device, till):
    """Two devices that share a store."""
    return till, device(till.url, "two", key_from=till)


@pytest.fixture
def clocks(monkeypatch):
    """The database's clock and the devices' monotonic one, moved by hand."""
    now = SimpleNamespace(wall=1.8e9, monotonic=1e5)

    def wait(seconds):
        now.wall += seconds
        now.monotonic += seconds

    now.wait = wait
    observe = clock.Clock.observe
    monkeypatch.setattr(clock, "monotonic", lambda: now.monotonic)
    monkeypatch.setattr(clock.Clock, "observe", lambda self, _: observe(self, lambda: now.wall))
    return now
