"""The store and the models behind every request, for the daemon or for one command."""

from functools import cached_property
from typing import TYPE_CHECKING

from edgesig.service.config import Config
from edgesig.service.operations import Operations
from edgesig.service.policy import Policy
from edgesig.store.store import Store

if TYPE_CHECKING:
    from edgesig.matching.verifier import Verifier


def load_verifier(config: Config) -> "Verifier":
    from edgesig.matching.verifier import Verifier

    return Verifier(
        config.matching.strictness,
        calibration=config.matching.calibration,
        models=config.matching.models,
        imu_mount=config.imu.mount if config.imu else "pen",
    )


class Backend:
    """The models load on first use, so a backup needs no working model."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self.store = Store.open(config.store, config.state_dir)
        self.operations = Operations(self.store, lambda: self.policy)

    @cached_property
    def verifier(self) -> "Verifier":
        return load_verifier(self._config)

    @cached_property
    def policy(self) -> Policy:
        return Policy(self.store, self.verifier, self._config.policy, shadow=self._config.shadow)

    def close(self) -> None:
        self.store.close()
