"""What keeps a repository's CI red, from its last days of runs. It needs only a token.

    trends = await gather(client.repository("octo/shop"), days=14, cache=folder)
    print(render_markdown(trends))

`listing`, `earlier` and `reading` ask GitHub. `reading` leaves each attempt to the App's own
`read_attempt`, with a `store` that reduces the diagnoses (`findings`) and writes them to the
`cache`. `attempts`, `failures`, `causes`, `flaky`, `red` and `gaps` do no I/O, and make a
`model.Trends`, which is all that `render` sees.
"""

from bot.trends.gather import DAYS, gather
from bot.trends.model import Trends
from bot.trends.render.data import render_json
from bot.trends.render.markdown import render_markdown
from bot.trends.render.page import render_html
from bot.trends.render.terminal import render_text

__all__ = [
    "DAYS",
    "Trends",
    "gather",
    "render_html",
    "render_json",
    "render_markdown",
    "render_text",
]
