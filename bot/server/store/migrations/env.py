"""Alembic's entry point. `bot.server.store.migrate` supplies the connection, in its transaction."""

from alembic import context

from bot.server.store.database import metadata
from bot.server.store.migrate import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    version_table=VERSION_TABLE,
    transactional_ddl=True,
)
context.run_migrations()
