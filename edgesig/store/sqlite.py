"""The default engine: one SQLite file, synced at every commit."""

import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import ClassVar

from edgesig.errors import FaultError
from edgesig.store.engine import Mode, Pool, Row, Sql
from edgesig.store.private_files import create_private, folder_lock

BUSY_SECONDS = 10.0
SMALLEST_FILE = 512
LEAST_FREE_BYTES = 100_000
PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "fullfsync = ON",
    "secure_delete = ON",
    "temp_store = MEMORY",
    "journal_size_limit = 8000000",
    "cache_size = -1000",
    "cell_size_check = ON",
)


class SqliteSql(Sql):
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def all(self, statement: str, *parameters: object) -> list[Row]:
        return self._connection.execute(statement, parameters).fetchall()

    def locking(self, table: str) -> str:
        return ""  # A writer holds the whole database.

    def has_table(self, name: str) -> bool:
        return self.one("SELECT 1 FROM sqlite_master WHERE name = ?", name) is not None

    def wall_time(self) -> float:
        return time.time()


class Sqlite:
    dialect: ClassVar[dict[str, str]] = {
        "bytes": "BLOB",
        "integer": "INTEGER",
        "real": "REAL",
        "strict": "STRICT",
        "keep_keys_in_one_place": "",
    }

    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self._path = path
        self._inode: int | None = None
        self._pool: Pool[sqlite3.Connection] = Pool()

    def _find_or_create(self) -> None:
        if not self._path.exists():
            with closing(sqlite3.connect(":memory:")) as blank:
                blank.execute("PRAGMA user_version = 0")
                create_private(self._path, blank.serialize(), for_service=True)
        self._inode = self._path.stat().st_ino

    def _check_file(self) -> None:
        """SQLite would write on into a deleted file, and take an emptied one for a new store."""
        file = self._path.stat()
        if file.st_ino != self._inode:
            raise FaultError(f"the store {self.name} was replaced while in use: restart edgesig")
        if file.st_size < SMALLEST_FILE:
            raise FaultError(
                f"the store {self.name} is damaged: it is empty. Remove it, and restore a backup"
            )

    def _connect(self) -> sqlite3.Connection:
        # Two processes that switch a new file to WAL at once fail without waiting.
        with folder_lock(self._path.parent):
            if self._inode is None:
                self._find_or_create()
            self._check_file()
            connection = sqlite3.connect(
                self._path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            try:
                for pragma in PRAGMAS:
                    connection.execute(f"PRAGMA {pragma}")
            except BaseException:
                connection.close()
                raise
        return connection

    @contextmanager
    def _connected(self) -> Iterator[SqliteSql]:
        try:
            connection = self._pool.take() or self._connect()
            with self._pool.returning(connection):
                self._check_file()
                yield SqliteSql(connection)
        except (sqlite3.Error, OSError) as error:
            raise FaultError(f"the store {self.name} cannot be used: {error}") from None

    @contextmanager
    def transaction(self, mode: Mode, *, patient: bool) -> Iterator[Sql]:
        with self._connected() as sql:
            sql.run("BEGIN" if mode == "read" else "BEGIN IMMEDIATE")
            yield sql
            sql.run("COMMIT")

    def problem(self) -> str:
        if not os.access(self._path, os.W_OK):
            return f"the store {self.name} is read-only"
        if shutil.disk_usage(self._path).free < LEAST_FREE_BYTES:
            return f"the disk that holds {self.name} is full"
        return ""

    def scrub(self) -> None:
        # secure_delete zeroes a row, but not the copies left when rows moved between pages.
        # Emptying the table zeroes its pages whole.
        with self.transaction("exclusive", patient=True) as sql:
            sql.run("CREATE TEMP TABLE kept AS SELECT * FROM signer_key")
            sql.run("DELETE FROM signer_key")
            sql.run("INSERT INTO signer_key SELECT * FROM kept")
            sql.run("DROP TABLE kept")
        with self._connected() as sql:
            # A checkpoint that waits for a reader keeps writers out, so wait in short turns.
            sql.run("PRAGMA busy_timeout = 200")
            give_up = time.monotonic() + BUSY_SECONDS
            while sql.all("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
                if time.monotonic() > give_up:
                    raise FaultError(f"another program is reading {self.name}")
                time.sleep(0.2)
            sql.run(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000:.0f}")

    def close(self) -> None:
        self._pool.close()
