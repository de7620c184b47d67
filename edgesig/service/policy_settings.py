"""The `[policy]` section of the configuration."""

from typing import Annotated

from msgspec import Meta, Struct

MIN_REFERENCES = 3
MAX_REFERENCES = 20


class PolicySettings(Struct, forbid_unknown_fields=True, kw_only=True):
    # How many signatures an enrolment at the pad collects.
    signatures: Annotated[int, Meta(ge=MIN_REFERENCES, le=MAX_REFERENCES)] = 5
    # Follow a signature's drift by learning from clearly genuine accepted signatures.
    # The enrolled ones always stay, and `edgesig signers rollback` forgets what was learned.
    adapt: bool = True
