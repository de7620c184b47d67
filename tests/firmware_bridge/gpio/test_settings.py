import msgspec
import pytest

from firmware_bridge.gpio.settings import GpioSettings


def settings(**options):
    return msgspec.convert(options, GpioSettings)


@pytest.mark.parametrize("pin", range(28))
@pytest.mark.parametrize("active", ["high", "low"])
def test_an_accept_pin_that_is_on_at_power_on_needs_a_resistor(pin, active):
    line = {"pin": pin, "active": active}
    if active == ("high" if pin < 9 else "low"):
        with pytest.raises(msgspec.ValidationError, match="resistor = true"):
            settings(accept=line)
        line["resistor"] = True
    assert settings(accept=line).outputs["accept"].active == active


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no line"),
        ({"accept": 4}, "pulled high at power-on"),
        ({"accept": 17, "chip": "other-board"}, "not known"),
        ({"accept": 17, "done": {"pin": 17}}, "pin 17 is used for two"),
        ({"start": 5}, "go together"),
        ({"accept": 17, "shortlist": ["ada"]}, "go together"),
        ({"start": 5, "shortlist": list("abcdef")}, "<= 5"),
        ({"start": 5, "shortlist": ["ada", "ada"]}, "twice"),
        ({"start": 5, "shortlist": ["ada"], "sources": ["http"]}, 'must include "gpio"'),
        ({"accept": 17, "sources": ["file"]}, "sources"),
        ({"accept": 17, "pulse": 0}, "pulse"),
    ],
)
def test_wrong_settings_are_refused(options, message):
    with pytest.raises(msgspec.ValidationError, match=message):
        settings(**options)


def test_the_lines_belong_to_the_till_if_there_is_one():
    assert settings(accept=17).owners(till=False) == ("http", "socket")
    assert settings(accept=17).owners(till=True) == ("serial",)
    assert settings(accept=17, start=5, shortlist=["ada"]).owners(till=True) == ("gpio",)
    assert settings(accept=17, sources=["http"]).owners(till=True) == ("http",)
