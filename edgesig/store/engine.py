"""What the store needs of a database, and the connection pool that both engines use."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, ClassVar, Generic, Literal, Protocol, TypeAlias, TypeVar

from edgesig.errors import FaultError

# "read" sees one snapshot. "write" runs beside other writers and locks the rows it depends on.
# "exclusive" is the only writer.
Mode: TypeAlias = Literal["read", "write", "exclusive"]
Row: TypeAlias = tuple[Any, ...]


class UnreachableError(FaultError):
    """The server does not answer now, and may later."""


class Sql(ABC):
    """One open transaction. Statements take `?` parameters on either engine."""

    @abstractmethod
    def locking(self, table: str) -> str:
        """The end of a SELECT whose rows in `table` must not change before the commit."""

    @abstractmethod
    def all(self, statement: str, *parameters: object) -> list[Row]: ...

    @abstractmethod
    def has_table(self, name: str) -> bool: ...

    @abstractmethod
    def wall_time(self) -> float:
        """The database's clock, which every device that shares it reads."""

    def run(self, statement: str, *parameters: object) -> None:
        """A failure may show only at a later statement, or at the commit."""
        self.all(statement, *parameters)

    def one(self, statement: str, *parameters: object) -> Row | None:
        return next(iter(self.all(statement, *parameters)), None)

    def insert(self, table: str, *values: object, on_conflict: str = "") -> None:
        self.run(
            f"INSERT INTO {table} VALUES ({','.join('?' * len(values))}) {on_conflict}", *values
        )


class Engine(Protocol):
    name: str  # For messages, so never with a password.
    dialect: ClassVar[dict[str, str]]  # Fills the gaps in the schema's statements.

    def transaction(self, mode: Mode, *, patient: bool) -> AbstractContextManager[Sql]:
        """Commit durably or change nothing. Only an operator's work is `patient`."""

    def problem(self) -> str:
        """What would stop a write although reading works, or ''."""

    def scrub(self) -> None:
        """Destroy the copies of deleted signer keys that the database's files still hold."""

    def close(self) -> None: ...


class Closable(Protocol):
    def close(self) -> None: ...


Connection = TypeVar("Connection", bound=Closable)


class Pool(Generic[Connection]):
    """Idle connections. There are never more than threads that have used the store at once."""

    def __init__(self) -> None:
        self._idle: deque[Connection] = deque()
        self._closed = False

    def take(self) -> Connection | None:
        with suppress(IndexError):
            return self._idle.pop()
        return None

    @contextmanager
    def returning(self, connection: Connection) -> Iterator[None]:
        """Keep the connection after a success. Closing it rolls back after any failure."""
        try:
            yield
        except BaseException:
            connection.close()
            raise
        self._idle.append(connection)
        if self._closed:
            self.drain()

    def drain(self) -> None:
        while connection := self.take():
            connection.close()

    def close(self) -> None:
        self._closed = True
        self.drain()
