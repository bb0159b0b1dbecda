"""What a database must do to hold a store."""

from abc import ABC, abstractmethod

import sqlalchemy as sa


class Backend(ABC):
    """One kind of database. The defaults suit a server."""

    # As messages call the store; it holds no password.
    name: str

    @abstractmethod
    def open(self, create: bool) -> sa.Engine:
        """Return an engine. Without `create`, a store that is not there yet need not be made."""

    @abstractmethod
    def begin_reading(self, db: sa.Connection) -> None:
        """Begin a transaction that sees the store as it was at one moment."""

    @abstractmethod
    def begin_writing(self, db: sa.Connection) -> None:
        """Begin a transaction that may write."""

    @abstractmethod
    def wait_for_other_migrations(self, db: sa.Connection) -> None:
        """Return once no other process is upgrading the store, and keep others from it until this transaction ends."""

    @abstractmethod
    def allow_concurrent_reads(self, engine: sa.Engine) -> None:
        """Let readers and the writer pass each other. It is called once the store is known to be ours."""

    @abstractmethod
    def advice(self, error: BaseException) -> str:
        """Return a sentence on what to do about one of the driver's errors."""

    def read_only(self, engine: sa.Engine) -> sa.Engine:
        """Return an engine whose reads change nothing at all, for a store that may not be ours."""
        return engine
