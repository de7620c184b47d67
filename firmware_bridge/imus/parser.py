"""What every IMU's parser gives, and the search for frames that the binary ones share."""

import re
from collections.abc import Callable
from typing import NamedTuple, Protocol


class Reading(NamedTuple):
    number: int  # Rises by one for each sample that the sensor sent, the lost ones included.
    values: tuple[float, ...]  # As in an ImuSample.
    held: int = 0  # How many later samples had to begin before this one could be believed.


class Parser(Protocol):
    def feed(self, data: bytes) -> list[Reading]:
        """The readings that these bytes complete. Noise is skipped."""


class Framer:
    """Finds frames in a byte stream, and finds them again after noise."""

    def __init__(self, header: bytes, measure: Callable[[bytes, int], int | None]) -> None:
        """`header` is a pattern for a frame's first two bytes.

        `measure` gives the length of the frame at an index: 0 if none, None if too soon to say.
        """
        self._header = re.compile(header)
        self._measure = measure
        self._buffer = b""
        self._offset = 0

    def feed(self, data: bytes) -> list[tuple[int, bytes]]:
        """Whole frames, each with its offset in the stream."""
        buffer, frames, at = self._buffer + data, [], 0
        while header := self._header.search(buffer, at):
            at = header.start()
            length = self._measure(buffer, at)
            if length is None:
                break
            if length:
                frames.append((self._offset + at, buffer[at : at + length]))
            at += length or 1  # Headers also occur inside payloads.
        else:
            at = max(at, len(buffer) - 1)
        self._buffer, self._offset = buffer[at:], self._offset + at
        return frames
