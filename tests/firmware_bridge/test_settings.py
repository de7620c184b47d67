import msgspec
import pytest

from firmware_bridge.imus.settings import ImuSettings
from firmware_bridge.pads.settings import PadSettings

CSV = 'kind = "csv"\nport = "/dev/ttyACM0"\n'


@pytest.mark.parametrize(
    ("section", "text", "named"),
    [
        (PadSettings, "area = [0.5, 0, 0.6, 1]", "area"),
        (PadSettings, "area = [0, 0, 800, 480]", "area"),
        (PadSettings, "area = [0, 0, nan, 1]", "area"),
        (PadSettings, "shared = true", "needs an `area`"),
        (PadSettings, "rotation = 45", "rotation"),
        (PadSettings, "size_mm = [0, 50]", "size_mm"),
        (PadSettings, 'kind = "topaz"', "device"),
        (ImuSettings, CSV + 'columns = ["ax", "ay", "ay"]', "columns"),
        (ImuSettings, CSV + 'columns = ["ax", "ay", "az", "gx"]', "columns"),
        (ImuSettings, CSV + "accel_unit = 0", "accel_unit"),
        (ImuSettings, 'kind = "witmotion"\nport = "x"\nbaud = 9600', "baud"),
    ],
)
def test_a_setting_that_cannot_work_is_named(section, text, named):
    with pytest.raises(msgspec.ValidationError, match=named):
        msgspec.toml.decode(text, type=section)
