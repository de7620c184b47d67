"""One family of errors. Each message names the cause and, where there is one, the fix."""


class EdgesigError(Exception):
    """The base of every error that edgesig raises on purpose."""


class InputError(EdgesigError, ValueError):
    """The caller's file, argument or configuration is wrong. Commands exit with 2."""


class UnusableInkError(InputError):
    """Ink that cannot be judged or enrolled. At a pad the signer is asked again."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason  # A short code, which the pages put into the signer's language.


class FaultError(EdgesigError):
    """A device, a model or the store failed. Requests end in `fault`; commands exit with 3."""
