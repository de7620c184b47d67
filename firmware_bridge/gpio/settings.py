"""The `[gpio]` section of the configuration."""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

PI_CHIPS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")
MAX_SHORTLIST = 5

Pin: TypeAlias = Annotated[int, Meta(ge=0, le=511)]
Level: TypeAlias = Literal["high", "low"]
Owner: TypeAlias = Literal["gpio", "serial", "http", "socket"]


class Output(Struct, frozen=True, forbid_unknown_fields=True):
    # The line's number on the chip: on a Pi the BCM number, not the place on the header.
    pin: Pin
    # The level that means "on". Many relay boards switch on at "low".
    active: Level = "high"
    # True if a resistor is fitted that holds the line off while nothing drives it.
    resistor: bool = False


class Input(Struct, frozen=True, forbid_unknown_fields=True):
    # The line's number on the chip.
    pin: Pin
    # The level while the contact is closed. The internal pull is set the other way.
    active: Level = "low"


class GpioSettings(Struct, kw_only=True, forbid_unknown_fields=True):
    """Each line is a pin number (`accept = 17`) or a table (`{ pin = 5, active = "low" }`)."""

    # The chip's label, as `gpiodetect` prints it. Left out, the header of any Raspberry Pi.
    chip: str | None = None
    # Pulses for `accepted`.
    accept: Pin | Output | None = None
    # Pulses when a request ends in any other way.
    reject: Pin | Output | None = None
    # On while the pad waits for a signature. It blinks when the signer is asked again.
    ready: Pin | Output | None = None
    # On while the service is out of order, and for one pulse after a `fault`.
    fault: Pin | Output | None = None
    # The length of a pulse in seconds.
    pulse: Annotated[float, Meta(ge=0.01, le=30)] = 0.5
    # Whose requests drive the lines: any of "gpio", "serial", "http" and "socket". Left out, it is
    # "gpio" if `start` is wired, else "serial" if there is a [till], else "http" and "socket".
    sources: Annotated[tuple[Owner, ...], Meta(min_length=1)] | None = None
    # A contact that asks for a signature from anyone on `shortlist`.
    start: Pin | Input | None = None
    # A contact that ends the signature without waiting for the quiet time.
    done: Pin | Input | None = None
    # A contact that cancels the request in progress.
    cancel: Pin | Input | None = None
    # Seconds for which a contact must be steady before it counts.
    debounce: Annotated[float, Meta(ge=0.001, le=1)] = 0.03
    # The one to five signers who may answer `start`.
    shortlist: Annotated[tuple[str, ...], Meta(max_length=MAX_SHORTLIST)] = ()
    # The list's name on the screen and in the audit. Failures lock this name, not the members.
    shortlist_name: str = "Manager approval"
    # Seconds that the signer has after `start`.
    deadline: Annotated[float, Meta(gt=0, le=600)] = 60.0

    def __post_init__(self) -> None:
        pins = [line.pin for line in self.outputs.values()]
        pins += [line.pin for line in self.inputs.values()]
        if not pins:
            raise ValueError("no line is named: set `accept = 17`, or remove the section")
        for pin in pins:
            if pins.count(pin) > 1:
                raise ValueError(f"pin {pin} is used for two lines")
        if (self.start is None) != (not self.shortlist):
            raise ValueError("`start` and `shortlist` go together: set both or neither")
        if self.shortlist and "gpio" not in self.owners(till=False):
            raise ValueError('`sources` must include "gpio", or `start` would get no answer')
        if len(set(self.shortlist)) < len(self.shortlist):
            raise ValueError("`shortlist` names a signer twice")
        if accept := self.outputs.get("accept"):
            self._check_off_at_power_on(accept)

    @property
    def outputs(self) -> dict[str, Output]:
        lines = {name: getattr(self, name) for name in ("accept", "reject", "ready", "fault")}
        return {
            n: Output(v) if isinstance(v, int) else v for n, v in lines.items() if v is not None
        }

    @property
    def inputs(self) -> dict[str, Input]:
        lines = {name: getattr(self, name) for name in ("start", "done", "cancel")}
        return {n: Input(v) if isinstance(v, int) else v for n, v in lines.items() if v is not None}

    def owners(self, *, till: bool) -> tuple[Owner, ...]:
        """The sources that drive the lines. An operator's try-out must not answer for a till."""
        if self.sources:
            return self.sources
        if self.start is not None:
            return ("gpio",)
        return ("serial",) if till else ("http", "socket")

    def _check_off_at_power_on(self, accept: Output) -> None:
        if accept.resistor:
            return
        fit = (
            f"fit a pull-{'down' if accept.active == 'high' else 'up'} resistor and write "
            f'`accept = {{ pin = {accept.pin}, active = "{accept.active}", resistor = true }}`'
        )
        if self.chip not in (None, *PI_CHIPS) or accept.pin > 27:
            raise ValueError(f"the power-on level of accept pin {accept.pin} is not known: {fit}")
        if accept.active == ("high" if accept.pin <= 8 else "low"):
            others = "9 to 27" if accept.active == "high" else "4 to 8"
            raise ValueError(
                f"accept pin {accept.pin} is pulled {accept.active} at power-on, which would "
                f"signal an acceptance: use a pin from {others}, or {fit}"
            )
