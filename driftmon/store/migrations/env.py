"""Runs migrations inside the transaction that `schema.run_migrations` hands over."""

from alembic import context

from driftmon.store.schema import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
