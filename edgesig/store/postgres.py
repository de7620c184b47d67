"""The shared engine: a PostgreSQL server, which may be down, slow or frozen at any moment."""

import ipaddress
import os
import socket
import ssl
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

import psycopg
from psycopg.conninfo import conninfo_to_dict

from edgesig.errors import FaultError, InputError
from edgesig.store.engine import Mode, Pool, Row, Sql, UnreachableError

Connection: TypeAlias = psycopg.Connection[Row]

PATIENCE = 1.5  # Seconds for a request's whole transaction, with connecting.
OPERATOR_PATIENCE = 60.0  # Seconds for each statement of an operator's work.
REST = 0.5  # After a time-out, fail at once for this long, so that one request waits only once.
MOST_UNSENT = 50
LOCK = int.from_bytes(b"edgesig")

# A till that loses power in a transaction must not keep the others out.
SESSION = """
    SET idle_in_transaction_session_timeout = '5s';
    SET lock_timeout = '2s';
    SELECT set_config('synchronous_commit', 'on', false)
        WHERE current_setting('synchronous_commit') = 'off'
"""
PATIENT = "SET LOCAL idle_in_transaction_session_timeout = '60s'; SET LOCAL lock_timeout = '50s'"
SCRUB_SECONDS = 10.0
OLDER_TRANSACTIONS = """
    SELECT 1 FROM pg_stat_activity WHERE backend_type IS DISTINCT FROM 'autovacuum worker' AND
        greatest(age(backend_xid), CASE datname WHEN current_database() THEN age(backend_xmin) END)
        > age(?::text::xid)
"""
LOCKS = {"write": "pg_advisory_xact_lock_shared", "exclusive": "pg_advisory_xact_lock"}


def _is_this_machine(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host in ("", "localhost") or host.startswith(("/", "@"))


def connection_parameters(url: str) -> dict[str, Any]:
    """The URL's parameters, with TLS verified on other hosts unless the URL says otherwise."""
    try:
        given: dict[str, Any] = conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        # The library's message would repeat the password.
        raise InputError(
            "the store's URL is not valid: write postgresql://USER:PASSWORD@HOST/DATABASE, "
            "with characters such as @ / % in the password percent-encoded"
        ) from None

    def setting(name: str) -> str:
        return str(given.get(name) or os.environ.get(f"PG{name.upper()}", ""))

    hosts = f"{setting('host')},{setting('hostaddr')}".split(",")
    if "sslmode" not in given and (setting("service") or not all(map(_is_this_machine, hosts))):
        given["sslmode"] = "verify-full"
        own_roots = setting("sslrootcert") or os.access(
            Path("~/.postgresql/root.crt").expanduser(), os.R_OK
        )
        if not own_roots:
            # The libpq inside psycopg's wheel does not know where this system keeps them.
            given["sslrootcert"] = ssl.get_default_verify_paths().cafile or "system"
    return {"application_name": "edgesig", **given, "connect_timeout": 2, "client_encoding": "utf8"}


def _close_late(connecting: Future[Connection]) -> None:
    if not connecting.exception():
        connecting.result().close()


class Watchdog(threading.Thread):
    """Cuts a connection at a deadline. A server's own time-outs stop when it is frozen."""

    def __init__(self, connection: Connection, deadline: float) -> None:
        super().__init__(name="store watchdog", daemon=True)
        self.deadline = deadline
        self._socket = socket.socket(fileno=os.dup(connection.fileno()))
        self._finished = threading.Event()

    def run(self) -> None:
        while not self._finished.wait(self.deadline - time.monotonic()):
            if time.monotonic() >= self.deadline:
                with suppress(OSError):
                    self._socket.shutdown(socket.SHUT_RDWR)
                return

    def __enter__(self) -> "Watchdog":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        self.join()
        self._socket.close()


class PostgresSql(Sql):
    def __init__(self, connection: Connection, watchdog: Watchdog) -> None:
        self._connection = connection
        self.watchdog = watchdog
        self.patient = False
        self._unsent: list[tuple[str, Row]] = []

    def run(self, statement: str, *parameters: object) -> None:
        """Sent with the next query, as a shop's line to its server may be a long one."""
        if len(self._unsent) >= MOST_UNSENT:
            self.all(statement, *parameters)
        else:
            self._unsent.append((statement, parameters))

    def all(self, statement: str, *parameters: object) -> list[Row]:
        if self.patient:
            self.watchdog.deadline = time.monotonic() + OPERATOR_PATIENCE
        batch, self._unsent = [*self._unsent, (statement, parameters)], []
        with self._connection.pipeline() if len(batch) > 1 else nullcontext():
            for text, values in batch:
                cursor = self._connection.execute(
                    text.replace("?", "%s").encode(),
                    values or None,
                    binary=bool(values),
                    prepare=False,
                )
        return cursor.fetchall() if cursor.rownumber is not None else []

    def locking(self, table: str) -> str:
        return f"FOR UPDATE OF {table}"

    def has_table(self, name: str) -> bool:
        statement = "SELECT 1 FROM pg_tables WHERE tablename = ? AND schemaname = current_schema()"
        return self.one(statement, name) is not None

    def wall_time(self) -> float:
        return self.all("SELECT date_part('epoch', clock_timestamp())")[0][0]


class Postgres:
    dialect: ClassVar[dict[str, str]] = {
        "bytes": "BYTEA",
        "integer": "BIGINT",
        "real": "DOUBLE PRECISION",
        "strict": "",
        # The planner's statistics would hold samples of the keys, out of erasure's reach.
        "keep_keys_in_one_place": "ALTER TABLE signer_key ALTER wrapped SET STATISTICS 0",
    }

    def __init__(self, url: str) -> None:
        self._parameters = given = connection_parameters(url)
        self.name = f"{given.get('dbname', '')} on {given.get('host', 'this machine')}".strip()
        self._pool: Pool[Connection] = Pool()
        self._resting_until = 0.0

    def _connect(self, deadline: float) -> Connection:
        """Connect on a thread, since neither libpq nor a name look-up can stop this early."""
        result: Future[Connection] = Future()

        def connect() -> None:
            try:
                result.set_result(psycopg.connect(autocommit=True, **self._parameters))
            except Exception as error:
                result.set_exception(psycopg.OperationalError(str(error)))

        threading.Thread(target=connect, name="store connection", daemon=True).start()
        try:
            return result.result(deadline - time.monotonic())
        except TimeoutError:
            result.add_done_callback(_close_late)
            raise

    def _begin(self, stack: ExitStack, statement: str, deadline: float) -> PostgresSql:
        while True:
            idle = self._pool.take()
            connection = idle or self._connect(deadline)
            try:
                with ExitStack() as attempt:
                    attempt.enter_context(self._pool.returning(connection))
                    watchdog = attempt.enter_context(Watchdog(connection, deadline))
                    sql = PostgresSql(connection, watchdog)
                    sql.all(statement if idle else f"BEGIN; {SESSION}; COMMIT; {statement}")
                    stack.enter_context(attempt.pop_all())
                    return sql
            except psycopg.Error:
                # Idle connections die together, as when the server restarts.
                self._pool.drain()
                if not idle or time.monotonic() >= deadline:
                    raise

    @contextmanager
    def _connected(self, first_statement: str, *, patient: bool) -> Iterator[PostgresSql]:
        silent = UnreachableError(f"the store {self.name} does not answer in time")
        if time.monotonic() < self._resting_until:
            raise silent
        deadline = time.monotonic() + PATIENCE
        if self._resting_until:
            # One caller at a time tries a silent server, so that the daemon's threads stay free.
            self._resting_until = deadline
        try:
            with ExitStack() as stack:
                sql = self._begin(stack, first_statement, deadline)
                sql.patient, self._resting_until = patient, 0.0
                try:
                    yield sql
                finally:
                    deadline = sql.watchdog.deadline
        except (psycopg.Error, OSError) as error:
            if time.monotonic() >= deadline:
                self._resting_until = time.monotonic() + REST
                raise silent from None
            self._resting_until = 0.0
            cause = str(error).partition("\n")[0]
            kind = UnreachableError if isinstance(error, psycopg.OperationalError) else FaultError
            raise kind(f"the store {self.name} cannot be used: {cause}") from None

    @contextmanager
    def transaction(self, mode: Mode, *, patient: bool) -> Iterator[Sql]:
        level = "REPEATABLE READ READ ONLY" if mode == "read" else "READ COMMITTED"
        with self._connected(f"BEGIN ISOLATION LEVEL {level}", patient=patient) as sql:
            if patient:
                sql.all(PATIENT)
            if mode in LOCKS:
                sql.run(f"SELECT {LOCKS[mode]}({LOCK})")
            yield sql
            sql.all("COMMIT")

    def problem(self) -> str:
        with self._connected("SELECT 1", patient=False) as sql:
            if sql.one("SHOW transaction_read_only") == ("on",):
                return f"the store {self.name} is read-only"
        return ""

    def scrub(self) -> None:
        with self._connected("SELECT 1", patient=True) as sql:
            # A rewrite keeps the deleted rows that an open transaction could still see.
            [(erasure,)] = sql.all("SELECT pg_current_xact_id()::xid::text")
            give_up = time.monotonic() + SCRUB_SECONDS
            while sql.one(OLDER_TRANSACTIONS, erasure):
                if time.monotonic() > give_up:
                    raise FaultError(f"an older transaction is still open in {self.name}")
                time.sleep(0.05)
            # Without the right to do this, PostgreSQL only warns.
            before = sql.one("SELECT pg_relation_filenode('signer_key')")
            sql.all("VACUUM FULL signer_key")
            if sql.one("SELECT pg_relation_filenode('signer_key')") == before:
                raise FaultError("this database user does not own the table signer_key")

    def close(self) -> None:
        self._pool.close()
