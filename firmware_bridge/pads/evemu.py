"""Recordings in the text format of evemu-record, which `edgesig record` writes too."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from firmware_bridge.devices import PenSample
from firmware_bridge.pads import codes
from firmware_bridge.pads.codes import Axis, Description, Event, State
from firmware_bridge.pads.decoder import POSITION_AXES, Decoder, Palm
from firmware_bridge.pads.settings import PadSettings

HEX, DECIMAL = r"\s+([0-9a-f]{1,4})", r"\s+([-+]?[0-9]{1,10})"
EVENT = re.compile(rf"\s*([0-9]{{1,12}}\.[0-9]{{1,9}}){HEX}{HEX}{DECIMAL}\s*", re.IGNORECASE)
AXIS = re.compile(rf"\s*([0-9a-f]{{1,4}}){DECIMAL * 4}(?:{DECIMAL})?\s*", re.IGNORECASE)
FORMS = {
    "E": "E: SECONDS.MICROSECONDS TYPE CODE VALUE",
    "A": "A: AXIS MIN MAX FUZZ FLAT [RESOLUTION]",
}

LONGEST_SILENCE = 30.0  # Seconds inside a stroke. A longer gap is the wall clock being set.
USUAL_FRAME = 0.008
SLOTS = 256


def read_recording(text: str) -> list[PenSample]:
    """The samples of a recording, from time 0. Raises ValueError, naming the line at fault."""
    axes, events = parse(text)
    if any(event[1:3] == (codes.EV_KEY, codes.BTN_TOUCH) for event in events):
        # Then BTN_LEFT is only a button, which a live pad shows with its first touch.
        events = [event for event in events if event[1:3] != (codes.EV_KEY, codes.BTN_LEFT)]
    decoder = Decoder(Description(axes=_axes_in_use(axes, events)), PadSettings())
    decoder.resume(_first_values(events))
    samples: list[PenSample] = []
    for decoded in [*decoder.feed(events), *decoder.lift(events[-1].t)]:
        if isinstance(decoded, PenSample):
            samples.append(decoded)
        elif isinstance(decoded, Palm):
            samples.pop()
            while samples and samples[-1].contact:
                samples.pop()
    return list(_on_a_steady_clock(samples))


def parse(text: str) -> tuple[dict[int, Axis], list[Event]]:
    axes: dict[int, Axis] = {}
    events: list[Event] = []
    lines = text.replace("\ufeff", "").splitlines()
    for number, line in enumerate(lines, 1):
        tag, _, rest = line.partition("#")[0].partition(":")
        tag = tag.strip().upper()
        if tag == "E" and (found := EVENT.fullmatch(rest)):
            event = Event(float(found[1]), int(found[2], 16), int(found[3], 16), int(found[4]))
            if (event.type, event.code) == (codes.EV_SYN, codes.SYN_DROPPED):
                raise ValueError(f"line {number}: the kernel dropped events here; record it again")
            if event[1:3] == (codes.EV_ABS, codes.ABS_MT_SLOT) and not 0 <= event.value < SLOTS:
                raise ValueError(f"line {number}: no screen has a finger number {event.value}")
            events.append(event)
        elif tag == "A" and (found := AXIS.fullmatch(rest)):
            axes[int(found[1], 16)] = Axis(int(found[2]), int(found[3]), int(found[6] or 0))
        elif tag == "E" and events and number == len(lines) and text.endswith(line):
            break  # A recorder that is interrupted leaves half a line.
        elif tag in FORMS or (tag and events):  # Before the events, other lines are description.
            raise ValueError(f"line {number}: expected `{FORMS.get(tag, FORMS['E'])}`")
    if not events:
        raise ValueError("there are no events (lines that start with `E:`) in it")
    return axes, events


def _axes_in_use(declared: dict[int, Axis], events: list[Event]) -> dict[int, Axis]:
    """The axes that were sent. One that is not described gets the range of its values."""
    sent = defaultdict(list)
    for event in events:
        if event.type == codes.EV_ABS:
            sent[event.code].append(event.value)
    axes = {code: axis for code, axis in declared.items() if code in sent}
    for pair in POSITION_AXES:
        values = [value for code in pair for value in sent.get(code, [])]
        if all(code in declared and declared[code].span > 1 for code in pair):
            axes |= {code: declared[code] for code in pair}
        elif values:
            axes |= dict.fromkeys(pair, Axis(min(0, *values), max(values)))
    for code in (codes.ABS_PRESSURE, codes.ABS_MT_PRESSURE):
        if code in sent:
            axes.setdefault(code, Axis(0, max(sent[code])))
    return axes


def _first_values(events: list[Event]) -> State:
    """A recording lacks the state it began in. Each axis's first value is the nearest guess."""
    first, slot = State(), 0
    for _, kind, code, value in events:
        if kind != codes.EV_ABS:
            continue
        if code == codes.ABS_MT_SLOT:
            slot = value
        elif code < codes.ABS_MT_SLOT:
            first.values.setdefault(code, value)
        elif code in (codes.ABS_MT_POSITION_X, codes.ABS_MT_POSITION_Y, codes.ABS_MT_PRESSURE):
            first.slots.setdefault(slot, {}).setdefault(code, value)
    return first


def _on_a_steady_clock(samples: list[PenSample]) -> Iterator[PenSample]:
    """Recorders use the wall clock, which can be set while they run."""
    t = 0.0
    for before, sample in zip(samples[:1] + samples, samples, strict=False):
        gap = sample.t - before.t
        t += USUAL_FRAME if gap < 0 or (before.contact and gap > LONGEST_SILENCE) else gap
        yield sample._replace(t=round(t, 6))


def format_description(description: Description) -> str:
    lines = [
        "# EVEMU 1.3",
        "N: " + " ".join(description.name.split()),
        "I: " + " ".join(f"{number:04x}" for number in description.ids),
        *_bitmap("P:", description.properties),
        *_bitmap("B: 00", {codes.EV_SYN, codes.EV_KEY, codes.EV_ABS}),
        *_bitmap("B: 01", description.keys),
        *_bitmap("B: 03", set(description.axes)),
        *(
            f"A: {code:02x} {axis.minimum} {axis.maximum} 0 0 {axis.resolution}"
            for code, axis in sorted(description.axes.items())
        ),
    ]
    return "\n".join(lines) + "\n"


def format_events(events: Iterable[Event]) -> str:
    return "".join(f"E: {e.t:.6f} {e.type:04x} {e.code:04x} {e.value:04d}\n" for e in events)


def _bitmap(prefix: str, bits: set[int]) -> Iterator[str]:
    size = 8 * (max(bits, default=0) // 64 + 1)
    data = sum(1 << bit for bit in bits).to_bytes(size, "little")
    for start in range(0, size, 8):
        yield f"{prefix} {data[start : start + 8].hex(' ')}"
