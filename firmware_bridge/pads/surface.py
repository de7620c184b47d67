"""From a device's raw axes to the signing area: size, rotation, flips and cropping."""

from firmware_bridge.pads.codes import Axis
from firmware_bridge.pads.settings import PadSettings

PLAUSIBLE_MM = (20, 2500)
MOST_OBLONG = 5


def native_aspect(x: Axis, y: Axis) -> float:
    """Height over width: by the resolution if it is believable, or else taking units as square."""
    if x.resolution > 0 and y.resolution > 0:
        width, height = x.span / x.resolution, y.span / y.resolution
        short, long = sorted((width, height))
        if short >= PLAUSIBLE_MM[0] and long <= min(PLAUSIBLE_MM[1], MOST_OBLONG * short):
            return height / width
    return y.span / x.span


class Surface:
    def __init__(self, x: Axis, y: Axis, settings: PadSettings) -> None:
        self._x, self._y, self._settings = x, y, settings
        if settings.size_mm:
            whole = settings.size_mm[1] / settings.size_mm[0]
        else:
            whole = native_aspect(x, y) ** (-1 if settings.rotation in (90, 270) else 1)
        _, _, width, height = settings.area
        self.aspect = whole * height / width

    def place(self, raw: tuple[int, int]) -> tuple[float, float]:
        """The position in widths of the signing area, from its top left corner."""
        across, down = self._upright(raw)
        left, top, width, height = self._settings.area
        return (across - left) / width, (down - top) / height * self.aspect

    def contains(self, raw: tuple[int, int]) -> bool:
        # Some panels overshoot their declared range, which still counts as their edge.
        across, down = (min(max(value, 0.0), 1.0) for value in self._upright(raw))
        left, top, width, height = self._settings.area
        return left <= across <= left + width + 1e-9 and top <= down <= top + height + 1e-9

    def _upright(self, raw: tuple[int, int]) -> tuple[float, float]:
        across, down = self.turn(self._x.fraction(raw[0]) - 0.5, self._y.fraction(raw[1]) - 0.5)
        return across + 0.5, down + 0.5

    def turn(self, x: float, y: float) -> tuple[float, float]:
        """A direction on the device, as the signer sees it."""
        for _ in range(self._settings.rotation // 90):
            x, y = -y, x
        return -x if self._settings.flip_x else x, -y if self._settings.flip_y else y
