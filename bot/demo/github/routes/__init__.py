"""The API's endpoints. Importing a module here adds its routes to `table.ENDPOINTS`."""

from bot.demo.github.routes import (
    actions,
    app,
    checks,
    contents,
    issues,
    pulls,
    registration,
    reviews,
    workflows,
)

__all__ = [
    "actions",
    "app",
    "checks",
    "contents",
    "issues",
    "pulls",
    "registration",
    "reviews",
    "workflows",
]
