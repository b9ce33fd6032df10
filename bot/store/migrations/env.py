"""Alembic's entry point. `bot.store.migrate` supplies the connection, in its transaction."""

from alembic import context

from bot.store.database import metadata
from bot.store.migrate import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    version_table=VERSION_TABLE,
    transactional_ddl=True,
)
context.run_migrations()
