"""Opening the store, and its transactions."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from edgesig.errors import FaultError, InputError
from edgesig.store import schema
from edgesig.store.clock import Clock
from edgesig.store.crypto import DamagedError, Keyring, new_key
from edgesig.store.device import Device, short_digest
from edgesig.store.engine import Engine, Mode, Sql, UnreachableError
from edgesig.store.key_file import KeyFile
from edgesig.store.settings import StoreSettings
from edgesig.store.sqlite import Sqlite

DATABASE = "store.db"


def choose_engine(settings: StoreSettings, state_dir: Path) -> Engine:
    url = settings.url
    scheme, _, path = url.partition("://")
    if not url:
        return Sqlite(state_dir / DATABASE)
    if scheme.lower() == "sqlite" and path.startswith("/"):
        return Sqlite(Path("/", path.lstrip("/")))
    if scheme.lower() not in ("postgresql", "postgres"):
        raise InputError(
            "the store's URL must be postgresql://USER@HOST/DATABASE or sqlite:///ABSOLUTE/PATH"
        )
    try:
        from edgesig.store.postgres import Postgres
    except ImportError:
        raise FaultError(
            "a shared store needs its extra: pip install 'edgesig[postgres]'"
        ) from None
    return Postgres(f"postgresql://{path}")


@dataclass
class Session:
    """One transaction, with the keys that are valid inside it."""

    store: "Store"
    sql: Sql
    keys: Keyring
    store_id: str
    after_commit: list[Callable[[], None]] = field(default_factory=list)

    @property
    def chain(self) -> str:
        """The id of this device's audit chain in this store."""
        return short_digest(self.store_id, self.store.device.id)

    def now(self) -> float:
        return self.store.clock.now()

    def replace_keyring(self, keys: Keyring) -> None:
        """Only in an exclusive transaction."""
        self.keys = keys
        self.sql.run("UPDATE meta SET keyring = ?", keys.sealed(self.store_id))


class Store:
    """Safe to use from many threads, and from many processes at once."""

    def __init__(self, settings: StoreSettings, state_dir: Path) -> None:
        """Touches no database: the first transaction checks, creates or migrates it."""
        self.settings = settings
        self.state_dir = state_dir
        self.engine = choose_engine(settings, state_dir)
        try:
            state_dir.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise FaultError(f"cannot make the folder {state_dir}: {error.strerror}") from None
        self.key_file = KeyFile.find(settings, state_dir)
        self.device = Device(settings.device, state_dir)
        self.clock = Clock(state_dir / f"clock-{self.device.id}")
        self.after_erasure: list[Callable[[], None]] = []  # These drop copies held elsewhere.
        self._prepared = False
        self._opened: tuple[bytes, Keyring] | None = None

    @classmethod
    def open(cls, settings: StoreSettings, state_dir: Path) -> Self:
        """Refuses a wrong key and a newer or damaged store. A server may come up later."""
        store = cls(settings, state_dir)
        try:
            with suppress(UnreachableError), store.transaction("read"):
                pass
        except BaseException:
            store.close()
            raise
        return store

    def close(self) -> None:
        self.engine.close()

    def health(self) -> str:
        """What is wrong, or `ok`. It writes nothing."""
        try:
            with self.transaction("read"):
                pass
            return self.engine.problem() or "ok"
        except FaultError as error:
            return str(error)

    @contextmanager
    def transaction(self, mode: Mode, *, patient: bool = False) -> Iterator[Session]:
        """Synced to disk when the block ends, or undone. Any failure is a FaultError."""
        if not self._prepared:
            self._prepare()
        with self.engine.transaction(mode, patient=patient or mode == "exclusive") as sql:
            # Read each time, as another device may have rotated the keys or migrated the store.
            version, store_id, sealed = self._meta(sql)
            schema.check_not_newer(version, self.engine)
            session = Session(self, sql, self._keyring(sealed, store_id), store_id)
            self.clock.observe(sql.wall_time)
            yield session
        for action in session.after_commit:
            action()

    def key_among(self, masters: list[bytes]) -> bytes | None:
        """The one that opens the store; any does if the store is yet to be made."""
        with self.engine.transaction("read", patient=False) as sql:
            if not schema.stored_version(sql, self.engine):
                return masters[0]
            _, store_id, sealed = self._meta(sql)
        keys = Keyring.opened(masters, sealed, store_id)
        return keys.master if keys else None

    def _meta(self, sql: Sql) -> tuple[int, str, bytes]:
        match sql.all("SELECT version, store, keyring FROM meta"):
            case [(int(version), str(store_id), bytes(sealed))]:
                return version, store_id, sealed
        raise DamagedError("its keyring is missing")

    def _prepare(self) -> None:
        with self.engine.transaction("read", patient=False) as sql:
            version = schema.stored_version(sql, self.engine)
        if version < len(schema.STEPS):
            with self.engine.transaction("exclusive", patient=True) as sql:
                # Again under the lock: another device may have started at the same moment.
                if version := schema.stored_version(sql, self.engine):
                    _, store_id, sealed = self._meta(sql)
                    self._keyring(sealed, store_id)
                    schema.migrate(sql, self.engine, version)
                else:
                    self._create(sql)
        self._prepared = True

    def _create(self, sql: Sql) -> None:
        schema.migrate(sql, self.engine, 0)
        if not self.key_file.read():
            self.key_file.write([new_key()])
        store_id = secrets.token_hex(16)
        keys = Keyring.renewed(self.key_file.read()[0], {})
        sql.insert("meta", len(schema.STEPS), store_id, keys.sealed(store_id), 0)

    def _keyring(self, sealed: bytes, store_id: str) -> Keyring:
        if (opened := self._opened) and opened[0] == sealed:
            return opened[1]
        masters = self.key_file.read()
        if keys := Keyring.opened(masters, sealed, store_id):
            self._opened = sealed, keys
            return keys
        problem = "does not open" if masters else "is missing, and is needed for"
        raise FaultError(
            f"{'wrong' if masters else 'no'} master key: {self.key_file.path} {problem} the store "
            f"{self.engine.name}. Put the right file back, or copy the key from a device that has "
            "it with `edgesig keys export` and `edgesig keys import`"
        )
