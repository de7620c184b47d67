"""W3C InkML, as Office, Windows Ink and handwriting data sets write it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from edgesig.errors import InputError
from edgesig.formats.points import check_count, from_points, lean, number_strokes, seconds
from edgesig.signature import MAX_POINTS, Floats, Sample

# To millimetres, seconds and degrees.
_LENGTHS = {"m": 1000, "cm": 10, "mm": 1, "in": 25.4, "pt": 25.4 / 72, "himetric": 0.01}
_UNITS = _LENGTHS | {"s": 1, "ms": 0.001, "deg": 1, "rad": 180 / np.pi}
_ID = "{http://www.w3.org/XML/1998/namespace}id"
_REFERENCES = ("traceFormatRef", "inkSourceRef", "contextRef")
_VALUE = re.compile(
    r"""\s*(?:([!'"]?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|([TF])|(\S))""", re.ASCII
)


@dataclass(frozen=True)
class _Channel:
    name: str
    scale: float  # From the file's numbers to the units above.
    optional: bool = False


@dataclass(frozen=True)
class _Trace:
    channels: dict[str, Floats]
    in_air: bool
    continues: bool
    offset: float  # Seconds from the document's time origin.


def read_inkml(text: str) -> Sample:
    root = _parse(text)
    try:
        traces = list(_Document(root).traces(root, None))
    except RecursionError:
        raise InputError("its groups or references nest too deeply") from None
    if not traces:
        return from_points(None, np.empty(0), np.empty(0), np.empty(0, np.int32))
    shared = set.intersection(*(set(trace.channels) for trace in traces))
    if "T" in shared:  # Editors group traces by meaning, not in the order of writing.
        traces.sort(key=lambda trace: (trace.offset, trace.channels["T"][0]))
    lengths = [len(trace.channels["X"]) for trace in traces]
    joined = {name: np.concatenate([trace.channels[name] for trace in traces]) for name in shared}
    contact = np.repeat([not trace.in_air for trace in traces], lengths) & (joined.get("S", 1) != 0)
    starts = np.zeros(len(contact), bool)
    starts[np.cumsum(lengths) - lengths] = [not trace.continues for trace in traces]
    t = None
    if "T" in shared:
        t = seconds(joined["T"])  # Few writers declare T's unit, and the steps give it away.
        if (np.diff(t)[starts[1:]] < 0).any():  # Each trace counts from its own offset.
            t = t + np.repeat([trace.offset for trace in traces], lengths)
    stroke = number_strokes(contact, starts)
    return from_points(t, joined["X"], joined["Y"], stroke, joined.get("F"), _tilt(joined))


def _tilt(channels: dict[str, Floats]) -> Floats | None:
    if {"OTX", "OTY"} <= channels.keys():
        return np.column_stack([channels["OTX"], channels["OTY"]])
    if {"OA", "OE"} <= channels.keys():
        return lean(channels["OA"] - 90, channels["OE"])
    return None


def _parse(text: str) -> Element:
    if "<!ENTITY" in text:
        raise InputError("XML that declares entities is refused")
    if text.count("<") > MAX_POINTS:
        raise InputError(f"the file is over the limit of {MAX_POINTS:,} XML tags")
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise InputError(f"the XML is truncated or damaged: {error}") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if (ink := next(root.iter("ink"), None)) is None:
        hint = "; save a drawing as PNG" if root.tag == "svg" else ""
        raise InputError(f"this XML is not InkML: it has no <ink> element{hint}")
    return ink


class _Document:
    """Finds each trace's channels, which may be given in place or through references."""

    def __init__(self, root: Element) -> None:
        self._named = {name: e for e in root.iter() if (name := e.get(_ID) or e.get("id"))}
        self._parents = {child: parent for parent in root.iter() for child in parent}
        self._layouts: dict[Element, Element | None] = {}
        self._formats: dict[Element | None, list[_Channel]] = {}
        self._current = next(root.iter("traceFormat"), None)
        self._points = 0

    def traces(self, group: Element, layout: Element | None) -> Iterator[_Trace]:
        for element in group:
            if element.tag in ("context", "traceFormat"):
                self._current = _first(self._layout(element), self._current)
            elif element.tag == "traceGroup":
                yield from self.traces(element, _first(self._referred(element), layout))
            elif element.tag == "trace" and (text := (element.text or "").strip(" \t\r\n,")):
                self._points += text.count(",") + 1
                check_count(self._points)
                channels = self._channels(_first(self._referred(element), layout, self._current))
                yield _Trace(
                    _decode(text, channels),
                    in_air=element.get("type") == "penUp",
                    continues=element.get("continuation") in ("middle", "end"),
                    offset=_number(element.get("timeOffset", "0")) / 1000,
                )

    def _layout(self, element: Element) -> Element | None:
        if element not in self._layouts:
            own = next(element.iter("traceFormat"), None)
            self._layouts[element] = _first(own, self._referred(element))
        return self._layouts[element]

    def _referred(self, element: Element) -> Element | None:
        for attribute in _REFERENCES:
            name = element.get(attribute, "").removeprefix("#")
            if name in self._named:
                if (layout := self._layout(self._named[name])) is not None:
                    return layout
            elif name and not name.startswith("Default"):
                raise InputError(f"{attribute} names {name[:40]!r}, which the file does not define")
        return None

    def _channels(self, layout: Element | None) -> list[_Channel]:
        if layout is None:
            return [_Channel("X", 1), _Channel("Y", 1)]
        if layout not in self._formats:
            resolutions = {
                found.get("channel"): found
                for found in self._parents[layout].iterfind("channelProperties/channelProperty")
                if found.get("name") == "resolution"
            }
            optional = set(layout.iterfind("intermittentChannels/channel"))
            self._formats[layout] = [
                _channel(found, resolutions.get(found.get("name")), found in optional)
                for found in layout.iter("channel")
            ]
        return self._formats[layout]


def _first(*elements: Element | None) -> Element | None:
    return next((element for element in elements if element is not None), None)


def _channel(element: Element, resolution: Element | None, optional: bool) -> _Channel:
    unit, scale = element.get("units", ""), -1.0 if element.get("orientation") == "-ve" else 1.0
    if resolution is not None and (steps := _number(resolution.get("value", "0"))) > 0:
        unit, scale = resolution.get("units", unit).removeprefix("1/"), scale / steps
    name = element.get("name", "").upper()
    return _Channel(name, scale * _UNITS.get(unit, 1), optional)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{text[:20]!r} is not a number") from None


def _decode(text: str, channels: list[_Channel]) -> dict[str, Floats]:
    """A value is absolute (!), a step (') or a change of step ("), until another prefix comes."""
    regular = [channel for channel in channels if not channel.optional]
    if not {"X", "Y"} <= {channel.name for channel in regular}:
        raise InputError("its traceFormat has no channels X and Y")
    modes, values, steps = ["!"] * len(regular), [0.0] * len(regular), [0.0] * len(regular)
    rows: list[list[float]] = []
    for point in text.split(","):
        found = _VALUE.findall(point.strip()[:1000])
        for n, (prefix, number, flag, other) in enumerate(found[: len(regular)]):
            if other:
                raise InputError(f"a trace holds {other!r}, which edgesig does not read")
            modes[n] = prefix or modes[n]
            given = float(number or flag == "T")
            if modes[n] == "!":
                values[n], steps[n] = given, given - values[n] if rows else 0.0
            else:
                steps[n] = given if modes[n] == "'" else steps[n] + given
                values[n] += steps[n]
        if not len(regular) <= len(found) <= len(channels):
            raise InputError(
                f"the point {point.strip()[:40]!r} does not fit the {len(channels)} channels "
                "of its traceFormat"
            )
        rows.append(values.copy())
    columns = zip(regular, np.array(rows).T, strict=True)
    return {channel.name: column * channel.scale for channel, column in columns}
