"""The packages whose entries a diff changes, in manifests and lock files."""

from collections.abc import Iterable, Iterator

from bot.diagnosis.locate.diff import Edit, Row
from bot.diagnosis.locate.versions import key_of
from bot.diagnosis.patterns import Pattern

_MANIFEST = Pattern(
    r"(?:requirements|constraints)[\w./-]*\.(?:txt|in)$|\.(?:lock|lockfile|gemspec|csproj)$"
    r"|(?:^|/)(?:pyproject\.toml|setup\.(?:py|cfg)|Pipfile|environment[\w.-]*\.ya?ml|go\.mod|Gemfile"
    r"|(?:package|package-lock|composer)\.json|pnpm-lock\.yaml|Cargo\.toml|pom\.xml|mix\.exs"
    r"|build\.gradle(?:\.kts)?|libs\.versions\.toml|pubspec\.yaml)$"
)
_PACKAGE = Pattern(r"(?:node_modules/)?(@?[A-Za-z][\w./-]*)")
_LOCKED_VERSION = Pattern(r"""\s*"?version"?(?::| =)? +["']?\d""")


def packages_in(edits: Iterable[Edit]) -> list[tuple[str, Edit, Row]]:
    """Those of manifests first, and then those of lock files."""
    listing = [edit for edit in edits if _MANIFEST.search(edit.path)]
    listing.sort(key=lambda edit: "lock" in edit.path.rpartition("/")[2])
    return [(name, edit, row) for edit in listing for row, name in _entries(edit)]


def _entries(edit: Edit) -> Iterator[tuple[Row, str]]:
    """The packages whose entries an edit changes. A lock file names one above its version."""
    above = "".join(row.text for row in edit.rows[max(edit.start - 1, 0) : edit.start])
    for row in (*edit.added, *edit.removed):
        text = above.removeprefix("name = ") if _LOCKED_VERSION.match(row.text) else row.text
        yield from ((row, key_of(name[1])) for name in _PACKAGE.finditer(text[:300]))
