"""The errors that users are told of in a sentence, without a traceback."""


class DriftmonError(Exception):
    """Something a user can put right. The message names the cause and the way out, and holds no secret."""


class ConfigError(DriftmonError):
    """The configuration is wrong. The message has a line for each fault."""


class SourceError(DriftmonError):
    """A source cannot be read."""


class SourceChanged(SourceError):
    """A file was rewritten between its census and its counting, so both must be done again."""


class StoreError(DriftmonError):
    """The store cannot be opened, read or written."""


class TimedOut(DriftmonError):
    """A run reached its monitor's `timeout`."""


class Stopped(DriftmonError):
    """A run was asked to stop, because the process is ending or no longer leads."""
