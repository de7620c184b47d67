"""A serial port for asyncio that outlives unplugging."""

import errno
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import serial

from firmware_bridge.devices import DeviceError, Online
from firmware_bridge.reconnect import Report, keep_connected, readable

MOST_AT_ONCE = 65536
ADVICE = {
    errno.ENOENT: "is not there: plug it in, or pick a port under /dev/serial/by-id",
    errno.EACCES: "may not be opened: add this user to the port's group (usually dialout)",
    errno.EAGAIN: "is in use by another program",
    errno.EBUSY: "is in use by another program",
}


class SerialPort:
    """8 data bits and 1 stop bit. Either `run` it, or use `opened` and `read` for one session."""

    def __init__(self, path: str, baud: int, *, parity: str = "N") -> None:
        self.path = path
        self._baud = baud
        self._parity = parity
        self._port: serial.Serial | None = None

    async def run(self, on_data: Callable[[bytes], None], on_state: Report) -> None:
        """Deliver bytes until cancelled. `on_state` is called first, then once for each change."""

        async def session(report: Report) -> None:
            with self.opened():
                report(Online(self.path))
                while True:
                    on_data(await self.read())

        await keep_connected(session, on_state)

    @contextmanager
    def opened(self) -> Iterator[None]:
        with self._explained():
            self._port = serial.Serial(self.path, self._baud, parity=self._parity, exclusive=True)
        try:
            yield
        finally:
            port, self._port = self._port, None
            port.close()

    async def read(self) -> bytes:
        """The bytes that have arrived, waiting for at least one."""
        await readable(self._open_port.fileno())
        if not (data := self.read_waiting()):  # Ready with nothing to read is a hang-up.
            raise self._unplugged()
        return data

    def read_waiting(self) -> bytes:
        """The bytes that have arrived, if any."""
        data, port = b"", self._open_port
        try:
            while len(data) < MOST_AT_ONCE and (chunk := os.read(port.fileno(), MOST_AT_ONCE)):
                data += chunk
            if not data:  # An unplugged port reads as empty too, but cannot say what is waiting.
                _ = port.in_waiting
        except BlockingIOError:
            pass
        except OSError as error:
            raise self._unplugged() from error
        return data

    def write(self, data: bytes) -> bool:
        """Send without blocking. False if the port is down, or too full to take all of it."""
        try:
            return os.write(self._open_port.fileno(), data) == len(data)
        except (OSError, DeviceError):
            return False

    def set_baud(self, baud: int) -> None:
        """Change speed without reopening, which would restart some boards."""
        with self._explained():
            self._open_port.baudrate = baud

    @property
    def _open_port(self) -> serial.Serial:
        if self._port is None:
            raise self._unplugged()
        return self._port

    def _unplugged(self) -> DeviceError:
        return DeviceError(f"the serial port {self.path} was unplugged")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        import termios  # Its error, which pyserial lets through, is not an OSError.

        try:
            yield
        except (OSError, ValueError, termios.error) as error:
            advice = ADVICE.get(getattr(error, "errno", 0), f"cannot be used: {error}")
            raise DeviceError(f"the serial port {self.path} {advice}") from error
