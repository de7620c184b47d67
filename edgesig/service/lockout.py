"""How long a signer waits after rejections in a row."""

import math

from edgesig.store.clock import Clock
from edgesig.store.signers import Profile

FIRST_LOCK = 5
FIRST_WAIT = 30.0
LONGEST_WAIT = 3600.0
OPERATOR_LOCK = 50


def wait_after(failures: int) -> float:
    """Infinite when only an operator can unlock."""
    if failures >= OPERATOR_LOCK:
        return math.inf
    if failures < FIRST_LOCK:
        return 0.0
    return min(FIRST_WAIT * 2 ** (failures - FIRST_LOCK), LONGEST_WAIT)


def remaining(profile: Profile, clock: Clock) -> float:
    """0 when not locked."""
    return max(0.0, wait_after(profile.failures) - clock.since(profile.failed))


def retry_after(seconds: float) -> float | None:
    """As callers are told it."""
    return float(math.ceil(seconds)) if 0 < seconds < math.inf else None
