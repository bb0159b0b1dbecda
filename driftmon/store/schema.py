"""Bringing a store to this release's format: a new one from the tables, and an older one through Alembic."""

from pathlib import Path

import sqlalchemy as sa

from driftmon.errors import StoreError
from driftmon.store.tables import metadata
from driftmon.store.views import replace_views

# Every format that this release knows, oldest first, so that opening a current store need not import Alembic.
FORMATS = ("0001", "0002")
VERSION_TABLE = "driftmon_format"
# As Alembic makes it.
_VERSION = sa.Table(VERSION_TABLE, sa.MetaData(), sa.Column("version_num", sa.String(32), primary_key=True))


def is_current(db: sa.Connection) -> bool:
    """Return whether a store is in this release's format. Raise if it is in a newer one."""
    if not db.dialect.has_table(db, VERSION_TABLE):
        return False
    found = db.scalar(_VERSION.select())
    if found is not None and found not in FORMATS:
        raise StoreError(
            f"The store is in format {found}, from a newer release of driftmon, and was left untouched. "
            "Upgrade driftmon, or name another `store`."
        )
    return found == FORMATS[-1]


def migrate(db: sa.Connection) -> None:
    """Bring a store to this release's format, inside the caller's transaction."""
    if db.dialect.has_table(db, VERSION_TABLE):
        run_migrations(db)
    else:
        # Importing Alembic takes longer than a small first run.
        metadata.create_all(db, checkfirst=False)
        _VERSION.create(db)
        db.execute(_VERSION.insert().values(version_num=FORMATS[-1]))
    replace_views(db)


def run_migrations(db: sa.Connection) -> None:
    """Run the migrations that a store has not had."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    command.upgrade(config, "head")
