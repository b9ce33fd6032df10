"""Recognise files that are not meant to be committed: build outputs and files with secrets."""

from posixpath import basename

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.lookups.failure import FailureContext
from bot.diagnosis.repository.hints.lookups.folders import exists, folders_above

_OUTPUT_FOLDER = Pattern(
    r"(?i)^(?:_?build(?:[-_].*)?|dist(?:-.*)?|out(?:puts?)?|target|bin|obj|release|debug|publish"
    r"|_?site|\.(?:next|nuxt|output|svelte-kit|vercel|build|cache|git|tox|dart_tool|prisma|contentlayer)"
    r"|_*generated_*|gen|htmlcov|coverage|.*(?:reports?|results?|artifacts?)|te?mp|node_modules"
    r"|vendor|\.?venv|env|Pods|storybook-static)$"
)
_OUTPUT_FILE = Pattern(
    r"(?i)\.(?:[jwa]ar|apk|aab|ipa|whl|exe|dll|so|dylib|[ao]|lib|bin|elf|hex|uf2|wasm|node|zip|t?gz"
    r"|xz|deb|rpm|dmg|msi|nupkg|vsix|log|out|sarif|trx|lcov|pid|sock|pdf)$"
    r"|[._](?:g|gen|generated|freezed|mocks|pb|pb2|pb2_grpc)(?:\.\w+)?$|^_version(?:\.py)?$"
    r"|(?:^|[-_.])(?:coverage|lcov|junit|reports?|results?|outputs?|summary)(?:[-_.]\w+)*\."
    r"(?:xml|json|info|txt|html|md|csv)$|^\.coverage$"
)
_PRIVATE = Pattern(
    r"(?i)^\.env(?:\.[\w.]+)?$|\.(?:env|pem|key|p12|pfx|p8|jks|keystore|mobileprovision|tfvars)$"
    r"|secret|credential|password|token|api.?key|service.?account|^id_(?:rsa|ed25519)"
    r"|^(?:key|keystore|local|signing)\.properties$|^google-?services?\b|firebase.(?:options|admin)"
    r"|^\.(?:npmrc|netrc|pypirc)$|local.settings"
)
_TEMPLATE = Pattern(r"(?i)[._-](?:example|sample|template|dist|in|tmpl)\b")
_ONLY_READS = ("chmod", "cat", "ls", "test", "[", "[[", "source", ".", "bash", "sh", "stat")
_WRITES = Pattern(r"^(?:>|-[oO]|--out[\w-]*|mkdir|touch|tee|wget|clone|venv|virtualenv|ln)$")
_CREATES = Pattern(
    r"""open\([^()]*, (?:mode=)?["'][wa]b?["']|FileHandler\(|writeFile|\.write_(?:text|bytes)\("""
    r"|cannot (?:create regular file|touch)"
)
_COPIES = ("cp", "mv", "rsync", "install")
_UNPACKS = Pattern(r"^(?:unzip|7z|tar -?\w*x|(?:git|gh) .*\b(?:clone|download|checkout|switch))")
_MAKES_NOTHING = Pattern(
    r"^(?:echo|ls|pwd|cat|set|export|chmod|(?:npm|pnpm) (?:ci|i|install)|yarn install|apt(?:-get)?"
    r"|(?:python\S* -m )?pip3? install|(?:flutter|dart) pub get|go mod|dotnet restore)\b|^yarn$"
)


def is_output(failure: FailureContext, path: str) -> bool:
    """Return whether the name of the path, or of an uncommitted folder in it, suggests output."""
    folders = (folder[:-1] for folder in folders_above(f"{path}/") if folder)
    absent = (basename(folder) for folder in folders if not exists(failure.tree, folder))
    return any(map(_OUTPUT_FOLDER.match, absent)) or bool(_OUTPUT_FILE.search(basename(path)))


def may_hold_secrets(path: str) -> bool:
    """Return whether the file's name suggests that it holds secrets, as `.env` does."""
    return bool(_PRIVATE.search(basename(path))) and not _TEMPLATE.search(basename(path))


def is_template_of(name: str, other: str) -> bool:
    return other != name and _TEMPLATE.sub("", other) == name


def may_be_made(failure: FailureContext, path: str) -> bool:
    """Return whether a step may write the path, or a missing folder above it, judging by name."""
    folders = (folder[:-1] for folder in folders_above(path) if folder)
    missing_folders = (folder for folder in folders if not exists(failure.tree, folder))
    names = {basename(path), *map(basename, missing_folders)}

    def mentions_path(words: tuple[str, ...] | list[str]) -> bool:
        parts = (part for word in words for part in word.replace("=", "/").split("/"))
        return not names.isdisjoint(parts)

    job = failure.job
    inputs = (value.text for node in job.earlier_steps for value in node["with"].entries.values())
    if any(mentions_path(text.split()) for text in inputs):
        return True
    if any(
        mentions_path(command.words)
        for command in job.earlier_commands
        if command.program not in _ONLY_READS
    ):
        return True
    for command in job.commands:
        writes = [
            i for i, word in enumerate(command.words) if _WRITES.match(word.partition("=")[0])
        ]
        if writes and mentions_path(command.words[writes[0] :]):
            return True
        if command.program in _COPIES:
            sources, destination = command.words[:-1], command.words[-1:]
            if mentions_path(destination) and not mentions_path(sources):
                return True
    return False


def is_being_written(failure: FailureContext, written: str) -> bool:
    """Return whether the failure was in creating the file `written`, with no `mkdir` in the job."""
    job = failure.job
    if any(command.program == "mkdir" for command in job.commands):
        return False
    is_redirected = any(written in command.option_values(">") for command in job.step_commands)
    return is_redirected or bool(_CREATES.search(failure.excerpt_text))


def brings_unknown_files(failure: FailureContext) -> bool:
    """Return whether the job downloaded, cloned or unpacked files before its last command."""
    job = failure.job
    if any("download" in action for action in job.actions):
        return True
    return any(
        _UNPACKS.match(command.text) for command in job.earlier_commands + job.step_commands[:-1]
    )


def has_built_nothing(failure: FailureContext) -> bool:
    """Return whether the job only checked out, set up and installed before its last command."""
    job = failure.job
    return (
        job.has_known_installs
        and len(job.step_commands) <= 1
        and all(
            _MAKES_NOTHING.match(command.text) and ">" not in command.words
            for command in job.earlier_commands
        )
    )
