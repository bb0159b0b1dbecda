"""Bringing a store to this release's format, through Alembic."""

from pathlib import Path

import sqlalchemy as sa

from driftmon.errors import StoreError

# Every format that this release knows, oldest first, so that opening a current store need not import Alembic.
FORMATS = ("0001", "0002")
VERSION_TABLE = "driftmon_format"


def is_current(db: sa.Connection) -> bool:
    """Return whether a store is in this release's format. Raise if it is in a newer one."""
    if not db.dialect.has_table(db, VERSION_TABLE):
        return False
    found = db.scalar(sa.select(sa.column("version_num")).select_from(sa.table(VERSION_TABLE)))
    if found is not None and found not in FORMATS:
        raise StoreError(
            f"The store is in format {found}, from a newer release of driftmon, and was left untouched. "
            "Upgrade driftmon, or name another `store`."
        )
    return found == FORMATS[-1]


def migrate(db: sa.Connection) -> None:
    """Bring a store to this release's format, inside the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    command.upgrade(config, "head")
