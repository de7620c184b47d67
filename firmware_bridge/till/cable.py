"""A simulated null-modem cable, for trying a till and the daemon on one machine."""

import os
import selectors
import threading
import tty
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from firmware_bridge.till.seal import Side


class Cable:
    """Two joined pseudo-terminals, open within a `with` block.

    `carry(sender, data)` returns what arrives at the other end: replace it to add noise.
    """

    daemon_end: str
    till_end: str

    def __init__(self, carry: Callable[[Side, bytes], bytes] = lambda sender, data: data) -> None:
        self.carry = carry

    def __enter__(self) -> Self:
        # The slaves stay open, so that either end can be closed and opened again.
        (self._till, till), (self._daemon, daemon) = os.openpty(), os.openpty()
        self._stopped, self._stop = os.pipe()
        self._descriptors = (self._till, till, self._daemon, daemon, self._stopped)
        for master, slave in ((self._till, till), (self._daemon, daemon)):
            tty.setraw(slave)
            os.set_blocking(master, False)
        self.till_end, self.daemon_end = os.ttyname(till), os.ttyname(daemon)
        self._thread = threading.Thread(target=self._run, name="cable", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._stop)
        self._thread.join()
        for descriptor in self._descriptors:
            os.close(descriptor)

    def inject(self, sender: Side, data: bytes) -> None:
        """Deliver bytes as if `sender` had written them. As on a wire, unread bytes are lost."""
        with suppress(BlockingIOError):
            os.write(self._daemon if sender == "T" else self._till, data)

    def _run(self) -> None:
        with selectors.SelectSelector() as selector:
            for descriptor, sender in ((self._till, "T"), (self._daemon, "D"), (self._stopped, "")):
                selector.register(descriptor, selectors.EVENT_READ, sender)
            while True:
                for key, _ in selector.select():
                    if not key.data:
                        return
                    self.inject(key.data, self.carry(key.data, os.read(key.fd, 4096)))
