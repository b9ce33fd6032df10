"""Each fixture's whole diagnosis, as text in its folder's `snapshot.txt`. Run this to write them."""

from functools import cache

from bot.diagnosis import diagnose
from tests.formats.fixture_logs import FIXTURES, as_job_log

FIELDS = ("kind", "tool", "rule", "location", "count", "fingerprint")
TEXTS = ("message", "tests", "reproduce", "fix")


def described(diagnosis):
    rows = [*diagnosis.notes, *(f"flaky: {test}" for test in diagnosis.flaky_tests)]
    if diagnosis.tests:
        rows.append(f"{diagnosis.tests.failed} failed, {diagnosis.tests.passed} passed")
    for one in diagnosis.findings:
        fields = " ".join(str(getattr(one, name) or "-") for name in FIELDS)
        rows.append(f"{one.log_line}: {one.confidence}{'' if one.fatal else ', survived'} {fields}")
        rows += [f"  {name}: {getattr(one, name)!r}" for name in TEXTS if getattr(one, name)]
        rows.append("  shows: " + " ".join(str(row.log_line or "…") for row in one.excerpt))
    return "\n".join(rows)


@cache
def recorded(folder):
    entries = (folder / "snapshot.txt").read_text(encoding="utf-8").strip().split("\n\n")
    return dict(entry.removeprefix("## ").split("\n", 1) for entry in entries)


if __name__ == "__main__":
    for file in FIXTURES.glob("*/expected.toml"):
        entries = (
            f"## {log.stem}\n"
            + described(diagnose(as_job_log(log.read_bytes()), conclusion="failure"))
            for log in sorted(file.parent.glob("*.log"))
        )
        text = "\n\n".join(entries) + "\n"
        file.with_name("snapshot.txt").write_text(text, encoding="utf-8", newline="\n")
