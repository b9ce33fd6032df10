"""A log's steps: what each ran, what it printed, and whether it says that it failed."""

from collections.abc import Sequence
from functools import cached_property

from bot.diagnosis.cleaning import gh_names, text_lines, time_of_line
from bot.diagnosis.dialects import ACTIONS, GITLAB, TRAVIS, Dialect
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.reader import Log
from bot.diagnosis.retention import KeptStep, Piece, thinned

Rows = Sequence[tuple[int, str]]

HEADER_BYTES = 64 << 10
_RUN = "##[group]Run "
_POST = ("Post job cleanup.", "Cleaning up orphan processes")
_ACTION = Pattern(r"^(?:[\w.-]+/[\w./-]+@\S+|\.{1,2}/\S*|docker://\S+)$")
_RUNNER_FAILURE = Pattern(
    r"^##\[error\](?:Process completed with exit code|The (?:action|operation|runner|process) "
    r"|A task was|An error occurred trying to start|.* exited with code|The template is not valid)"
)
_TRAVIS_END = Pattern(r'.*" (?:failed and )?exited with [1-9]\d*(?: during [\w ]*)?\.\s*$')
_EXIT_CODE = "##[error]Process completed with exit code"
_NOT_OUTPUT = ("##[debug]", "[Pipeline] ")
_GITLAB_SECTION = Pattern(r"section_start:\d+:([\w.-]+)")


class Step:
    """One step of the log. A composite action's children are steps here too."""

    def __init__(self, kept: KeptStep, dialect: Dialect) -> None:
        self.first_line = kept.first_line
        self.suspect = kept.suspect
        self.pieces = kept.pieces()
        self.last_line = kept.last_line
        self._dialect = dialect
        self._top = self.pieces[0].data if self.pieces else b""
        self._title = _text_of(self._top[: self._top.find(b"\n") + 1])
        self.job, self._gh_name = gh_names(self._top)

    @property
    def ends_job(self) -> bool:
        return self._title.startswith(_POST[1])

    @property
    def post(self) -> bool:
        """The runner's own tidying, or an action's post step."""
        return self._title.startswith(_POST)

    @property
    def name(self) -> str | None:
        """The name as far as the log gives it. GitHub calls an unnamed step `Run COMMAND`."""
        if self._dialect is GITLAB:
            section = _GITLAB_SECTION.search(self._top[:500].decode(errors="replace"))
            return section[1] if section else None
        if self._gh_name:
            return self._gh_name
        for prefix, shown in ((_RUN, "Run "), ("$ ", ""), ("##[section]Starting: ", "")):
            if self._title.startswith(prefix) and (prefix != "$ " or self._dialect is TRAVIS):
                return shown + self._title.removeprefix(prefix).strip()
        return self._title.rstrip(".") if self.post else None

    @cached_property
    def header(self) -> list[str]:
        """The echoed script or action, with its inputs and environment."""
        if not self._title.startswith(_RUN):
            return [self._title] if self.post or self._title.startswith("$ ") else []
        marker = self._top.find(b"##[endgroup]", 0, HEADER_BYTES)
        end = self._top.find(b"\n", marker) + 1 if marker > 0 else len(self._top)
        return [text.rstrip() for _, text in text_lines([Piece(1, self._top[:end], 0)])]

    @cached_property
    def runs_script(self) -> bool:
        return any(text.startswith("shell: ") for text in self.header)

    @cached_property
    def command(self) -> str:
        """The script, or the action's name, without comments, inputs or environment."""
        if not self.runs_script:
            return self._title.removeprefix(_RUN).removeprefix("$ ") if self.header else ""
        end = next(at for at, text in enumerate(self.header) if text.startswith("shell: "))
        return "\n".join(text for text in self.header[1:end] if not text.lstrip().startswith("#"))

    @property
    def genuine(self) -> bool:
        """False where the job's own output only looks like the start of a step."""
        if self._dialect is not ACTIONS or self.post:
            return True
        if not self._title.startswith(_RUN):
            return self._title.startswith("##[section]")
        action = _ACTION.match(self._title.removeprefix(_RUN).strip())
        return bool(action) or self.runs_script or "with:" in self.header[1:2]

    @cached_property
    def output(self) -> Rows:
        """What the step printed, up to the line in which the CI system closes it."""
        rows = self.rows[len(self.header) :]
        closings = [
            at + 1
            for at, (_, text) in enumerate(rows if self.suspect else ())
            if "exit" in text and self._closes(text)
        ]
        # An earlier closing line ended another step, whose successor's header is missing.
        start, end = [0, *closings][-2:] if closings else (0, len(rows))
        return [row for row in rows[start:end] if not row[1].startswith(_NOT_OUTPUT)]

    @cached_property
    def rows(self) -> Rows:
        return list(text_lines(self.pieces))

    @cached_property
    def failed(self) -> bool:
        """The CI system says here that the step failed. The job may have gone on even so."""
        if not self.suspect:
            return False
        if self._dialect is TRAVIS:
            return any(self._closes(text) for _, text in self.output[-1:])
        errors = [text for text in self._marked_lines() if text.startswith("##[error]")]
        # A problem matcher marks the lines of scripts that pass too, but the runner always
        # reports a script's exit code. An action reports its failure in words of its own.
        return any(map(_RUNNER_FAILURE.match, errors)) if self.runs_script else bool(errors)

    @property
    def started(self) -> str | None:
        return time_of_line(self._top)

    @property
    def ended(self) -> str | None:
        """The time of the step's last line that has one."""
        data = self.pieces[-1].data if self.pieces else b""
        end = len(data) - 1
        for _ in range(200):
            start = data.rfind(b"\n", 0, max(end, 0)) + 1
            if (time := time_of_line(data[start:end])) or not start:
                return time
            end = start - 1
        return None

    @property
    def skipped_lines(self) -> int:
        """How many lines were searched for errors, but not kept."""
        return self.last_line - self.first_line + 1 - len(self.rows)

    def absorb(self, following: "Step") -> None:
        self.pieces += following.pieces
        self.last_line = following.last_line
        self.suspect |= following.suspect

    def _closes(self, text: str) -> bool:
        return (
            bool(_TRAVIS_END.match(text))
            if self._dialect is TRAVIS
            else text.startswith(_EXIT_CODE)
        )

    def _marked_lines(self) -> list[str]:
        """The last lines with `##[error]`, found without cleaning the whole step."""
        lines: list[str] = []
        for piece in reversed(self.pieces):
            data, end = piece.data, len(piece.data)
            while len(lines) < 20 and (at := data.rfind(b"##[error]", 0, end)) >= 0:
                end = data.rfind(b"\n", 0, at) + 1
                lines.append(_text_of(data[end : data.find(b"\n", at) + 1]))
        return lines


def steps_of(log: Log) -> list[Step]:
    steps: list[Step] = []
    grown: set[Step] = set()
    for kept in log.steps:
        step = Step(kept, log.dialect)
        if steps and not step.genuine:
            steps[-1].absorb(step)
            grown.add(steps[-1])
        else:
            steps.append(step)
    for step in grown:
        step.pieces = thinned(step.pieces)
    return steps


def _text_of(line: bytes) -> str:
    return next(text_lines([Piece(1, line, 1)]), (0, ""))[1].rstrip()
