"""Point at where an Android app sets the SDK level that is too low for a library."""

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import Advice, code
from bot.diagnosis.repository.hints.lookups.failure import FailureContext
from bot.diagnosis.repository.hints.lookups.folders import files_named

_TOO_LOW = (r"minSdkVersion (?P<has>\d{1,3}) cannot be smaller than version (?P<needs>\d{1,3}) ",)
_WRITES_THE_APP = Pattern(r"\b(?:flutter create|expo prebuild|cap add|cordova platform add)\b")


def advice_on_sdk_level(failure: FailureContext) -> Advice | None:
    match = failure.match(_TOO_LOW)
    if not match or not (remedy := _remedy(failure, match["has"])):
        return None
    required, actual = match["needs"], match["has"]
    return Advice(f"A library needs `minSdk` {required}, and the app has {actual}. {remedy}")


def _remedy(failure: FailureContext, level: str) -> str | None:
    builds = files_named(failure.tree, ("build.gradle", "build.gradle.kts"))
    apps = [path for path in builds if path.startswith(failure.folder) and "/app/b" in f"/{path}"]
    if not apps:
        for command in failure.job.commands:
            if call := _WRITES_THE_APP.search(command.text):
                where = failure.in_workflow(command)
                return (
                    f"Its `build.gradle` is not committed: `{call[0]}`{where} "
                    "writes it. Raise the level there after that call, or commit the file."
                )
        return None
    if len(apps) > 1:
        return None
    # A line with another number is not the one at fault, but one with a name such as
    # `flutter.minSdkVersion` may be.
    setting = Pattern(rf"^\s*minSdk(?:Version)?[ =(]+(?:{level}\b|[A-Za-z])")
    lines = (failure.snapshot.text(apps[0]) or "").split("\n")
    numbers = [number for number, line in enumerate(lines, 1) if setting.match(line)]
    return f"Raise it in {code(f'{apps[0]}:{numbers[0]}')}." if len(numbers) == 1 else None
