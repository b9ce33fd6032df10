"""Real formatters on small files with odd traits, and their patches as a user gets them."""

import html
import json
import re
import shlex
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from bot.cli.formats import render_report
from bot.report.compose.log import build_log_report, build_logs_report
from bot.report.state import FailedJob
from tests.diagnosis.logs import EXIT, ROOT, job_log, script
from tests.remedy.project import ENVIRONMENT
from tests.report.rendered import to_html


class Language(NamedTuple):
    ending: str
    comment: str
    calm: str
    ugly: str
    top: str = ""


class Tool(NamedTuple):
    language: Language
    check: str
    write: str


PYTHON = Language("py", "#", "A{} = 1", "rate  = max( 1,2 )")
GIT_DIFF = "{}\ngit diff --exit-code"
TOOLS = {
    "ruff --diff": Tool(PYTHON, "ruff format --diff", "ruff format"),
    "ruff --check": Tool(PYTHON, "ruff format --check", "ruff format"),
    "ruff check": Tool(
        PYTHON._replace(ugly="rate = f'a'"),
        "ruff check --select F541 --diff",
        "ruff check --select F541 --fix",
    ),
    "git diff": Tool(PYTHON, GIT_DIFF.format("ruff format"), "ruff format"),
    "git diff --color": Tool(PYTHON, GIT_DIFF.format("ruff format") + " --color", "ruff format"),
    "diff -u": Tool(PYTHON, "ruff format - < FILE | diff -u FILE -", "ruff format"),
    "black": Tool(PYTHON, "black --check --diff .", "black ."),
    "black --color": Tool(PYTHON, "black --check --diff --color .", "black ."),
    "yapf": Tool(PYTHON, "yapf --diff -r .", "yapf -i -r ."),
    "autopep8": Tool(PYTHON, "autopep8 -r --diff --exit-code .", "autopep8 -i -r ."),
    "isort": Tool(
        Language("py", "#", "import a{:02}", "import zz, sys"), "isort --check --diff .", "isort ."
    ),
    "gofmt": Tool(
        Language("go", "//", "// calm {}", "var  rate=1", "package a\n\n"),
        "gofmt -d .",
        "gofmt -w .",
    ),
    "rustfmt": Tool(
        Language("rs", "//", "const A{}: u8 = 1;", "const  RATE:u8=1;"),
        "rustfmt --check FILE",
        "rustfmt FILE",
    ),
    "shfmt": Tool(Language("sh", "#", "a{}=1", "echo   a  >b"), "shfmt -d .", "shfmt -w ."),
    "terraform": Tool(
        Language("tf", "#", "# calm {}", 'variable   "a" {}'),
        "terraform fmt -recursive -check -diff",
        "terraform fmt -recursive",
    ),
    "prettier": Tool(
        Language("js", "//", "const a{} = 1;", "const  rate=1"),
        GIT_DIFF.format("prettier --write ."),
        "prettier --write .",
    ),
}
COMMENTS = {
    "tab": "a\tb",
    "trailing blanks": "a  ",
    "non-ASCII": "🎉 é 日本",
    "NFD": "e\u0301",
    "timestamp": "2026-01-02T03:04:05.1234567Z a",
    "long line": "word " * 1_000 + "x",
    "Markdown": "``` </details> &amp; <b>",
    "character class": "^[[:space:]]",
    "form feed": "a\fb",
    "joined emoji": "👩\u200d💻",
    "non-breaking space": "a\xa0b",
    "zero-width space": "a\u200bb",
    "bidirectional mark": "a\u202eb",
    "line separator": "a\u2028b",
    "bell": "a\x07b",
    "colour": "\x1b[31mred\x1b[0m",
    "Latin-1": "caf\udce9",
    "CR in a line": "a\r# b",
    "runner's error": "##[error] boom",
    "runner's debug": "##[debug]boom",
    "runner's new command": "::error::boom",
}
PATHS = {
    "path with spaces": "my shop/my tax",
    "non-ASCII path": "café/税",
    "NFD path": "cafe\u0301",
    "subfolders": "a/b/c/tax",
    "path with brackets": "app/[id] (old)",
    "path with quotes": 'it\'s "q"',
}
_COMMAND = re.compile(r"(?:.*?##\[|\s*::)(error|debug)(?:\]|::)(.*)")


def files_in(language):
    """By trait: a file's name and its bytes. Each has one line that the formatter changes."""

    def text(before=9, after=9, comment=""):
        calm = [language.calm.format(number) for number in range(before + after)]
        ugly = [*[f"{language.comment} {comment}"] * bool(comment), language.ugly]
        return language.top + "\n".join([*calm[:before], *ugly, *calm[before:], ""])

    plain, ugly = text(), language.ugly
    places = {
        "middle": plain,
        "first line": text(0),
        "third line": text(2),
        "last line": text(9, 0),
    }
    texts = {f"plain, {place}": text for place, text in places.items()}
    for place, whole in places.items():
        texts[f"no final newline, {place}"] = whole[:-1]
        texts[f"BOM, {place}"] = f"\ufeff{whole}"
    texts |= {trait: text(comment=comment) for trait, comment in COMMENTS.items()}
    texts |= {
        "blank lines at the end": f"{plain}\n\n",
        "form feed alone": plain.replace(ugly, f"\f\n{ugly}"),
        "declared Latin-1": f"{language.comment} coding: latin-1\n" + texts["Latin-1"],
        "CRLF": plain.replace("\n", "\r\n"),
        "CRLF on the first line": plain.replace("\n", "\r\n", 1),
        "CRLF on the changed line": plain.replace(f"{ugly}\n", f"{ugly}\r\n"),
    }
    named = {trait: ("tax", text) for trait, text in texts.items()}
    named |= {trait: (stem, plain) for trait, stem in PATHS.items()}
    return {
        trait: (f"{stem}.{language.ending}", text.encode(errors="surrogateescape"))
        for trait, (stem, text) in named.items()
    }


class Run(NamedTuple):
    path: str
    before: bytes
    after: bytes
    """What the tool itself writes."""
    output: bytes
    log: bytes

    def result_of(self, patch):
        return applied(patch, self.path, self.before)


def run_tool(tool, trait):
    """None if the tool refuses the file, or finds nothing to change."""
    path, before = files_in(tool.language)[trait]
    check, write = (text.replace("FILE", shlex.quote(path)) for text in (tool.check, tool.write))
    with TemporaryDirectory() as folder:
        file = _written(Path(folder).resolve(), path, before)
        if "git diff" in check:
            _shell("git init -q && git add -A", folder)
        checked = _shell(check, folder)
        _shell(write, folder)
        output = checked.stdout.replace(bytes(Path(folder).resolve()), ROOT.encode())
        after = file.read_bytes()
    log = job_log([*script(check), *as_the_runner_logs(output), EXIT])
    return Run(path, before, after, output, log) if checked.returncode and after != before else None


def as_the_runner_logs(output):
    """It decodes UTF-8, ends a line at CR, LF or CRLF, and obeys commands (`OutputManager.cs`)."""
    for line in (line.decode(errors="replace") for line in output.splitlines()):
        if not (command := _COMMAND.match(line)):
            yield line
        elif command[1] == "error":
            yield f"##[error]{command[2]}"


def applied(patch, path, before):
    """The file after `git apply`, or None if git refuses. `before` is None for no file."""
    with TemporaryDirectory() as folder:
        file = Path(folder, path) if before is None else _written(Path(folder), path, before)
        if _shell("git apply", folder, patch.encode()).returncode:
            return None
        return file.read_bytes() if file.exists() else b""


def patches_as_given(diagnosis):
    """By format, the first patch as a user would copy it."""
    findings = json.loads(json.dumps(diagnosis.to_json()))["findings"]
    report = build_log_report("job.log", diagnosis, {})
    for_agent = build_logs_report([FailedJob(name="job.log", diagnosis=diagnosis)])
    text = render_report(report, "text", colour=False) + "\n"
    agent = render_report(for_agent, "agent", colour=False) + "\n"
    page = to_html(render_report(report, "markdown", colour=False))
    patches = {"json": next((found["patch"] for found in findings if found["patch"]), None)}
    if found := re.search(r"The patch, for git apply:\n((?:[^\n]+\n)+)", text):
        patches["text"] = found[1]
    if found := re.search(r"patch, for git apply.*\n((?:\| .*\n)+)", agent):
        patches["agent"] = re.sub(r"(?m)^\| ", "", found[1])
    if found := re.search(r'(?s)<pre lang="diff"><code>(.*?)</code>', page):
        patches["markdown"] = html.unescape(found[1])
    return {name: patch for name, patch in patches.items() if patch}


def _written(folder, path, data):
    (file := folder / path).parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)
    return file


def _shell(command, folder, given=b""):
    return subprocess.run(
        ["bash", "-e", "-c", command],
        cwd=folder,
        env=ENVIRONMENT,
        input=given,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
