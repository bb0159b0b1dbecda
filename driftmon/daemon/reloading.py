"""The configuration in force, swapped whole when its file changes and only if the new one is sound."""

import logging
from collections.abc import Sequence
from pathlib import Path

from driftmon.config import Config, Monitor, load
from driftmon.errors import ConfigError, DriftmonError

log = logging.getLogger(__name__)

_FIXED_AT_START = ("store", "listen")


class LiveConfig:
    """A configuration that follows its file."""

    def __init__(self, path: Path, only: Sequence[str] = ()) -> None:
        self.path = path
        self._only = only
        self._loaded = self._seen = self._stamp()
        self._asked = False
        self.current = self._load()
        # Why the last reload was refused, if it was.
        self.error: str | None = None

    @property
    def monitors(self) -> list[Monitor]:
        """The monitors that this daemon is to run."""
        return [each for each in self.current.monitors if not self._only or each.name in self._only]

    def ask_for_reload(self) -> None:
        """Make the next `reload_if_due` reload, whether or not the file has changed."""
        self._asked = True

    def reload_if_due(self) -> bool:
        """Reload if asked to or if the file has changed, and return whether there is a new configuration.

        A changed file must look the same at two calls in a row: half of one can be valid, and would resolve the alerts
        of the monitors in its other half.
        """
        before = self._seen
        self._seen = self._stamp()
        has_settled = self._seen == before
        has_changed = self._seen != self._loaded
        if not (self._asked or (has_settled and has_changed)):
            return False
        self._asked = False
        self._loaded = self._seen
        try:
            self.current = self._replacement()
        except DriftmonError as error:
            self.error = str(error)
            log.error("%s was not reloaded, and the configuration in force stays as it was.", self.path)
            for fault in str(error).splitlines():
                log.error("%s", fault)
        else:
            self.error = None
            log.info("Reloaded %s.", self.path)
        return self.error is None

    def _replacement(self) -> Config:
        config = self._load()
        for key in _FIXED_AT_START:
            if getattr(config, key) != getattr(self.current, key):
                raise ConfigError(f"`{key}` cannot change while the daemon runs. Restart it, or put `{key}` back.")
        return config

    def _load(self) -> Config:
        config = load(self.path)
        for name in self._only:
            config.monitor(name)
        return config

    def _stamp(self) -> tuple[int, int, int] | None:
        """Return what changes with the file, through links, since Kubernetes changes a mounted file by swapping one."""
        try:
            found = self.path.stat()
        except OSError:
            return None
        return found.st_mtime_ns, found.st_size, found.st_ino
