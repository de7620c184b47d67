"""One switch for every long run. `make endure` sets it."""

import os

IS_LONG = os.environ.get("HYPOTHESIS_PROFILE") == "long"
