"""Advise on what a Docker build misses: its Dockerfile, its context or the source of a `COPY`."""

from itertools import pairwise
from posixpath import basename
from typing import NamedTuple

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import Advice, code, folder_name, listed
from bot.diagnosis.repository.hints.lookups import checkout
from bot.diagnosis.repository.hints.lookups.absent_paths import MissingPath, advice_on_absent
from bot.diagnosis.repository.hints.lookups.failure import FailureContext
from bot.diagnosis.repository.hints.lookups.folders import (
    exists,
    in_other_case,
    is_project_path,
    joined_folder,
    joined_path,
    parent_of,
)
from bot.diagnosis.repository.hints.lookups.ignores import ignored_by_docker
from bot.diagnosis.repository.hints.lookups.job import ScriptCommand
from bot.diagnosis.repository.hints.lookups.mentions import mention_of, written_in
from bot.diagnosis.repository.hints.lookups.outputs import may_be_made

_NO_DOCKERFILE = (
    r"failed to read dockerfile: open (?:\S*/)?(?P<name>\S+): no such file",
    r"unable to evaluate symlinks in Dockerfile path: lstat (?:\S*/)?(?P<name>\S+): no such file",
    r"[Cc]annot locate specified Dockerfile: (?:\S*/)?(?P<name>\S+)",
    r"resolve : lstat \S+: no such file(?P<name>)",
)
_NO_CONTEXT = (r'unable to prepare context: path "(?P<path>[^"]+)" not found',)
_NO_SOURCE = (
    r'(?:compute cache key|calculate checksum).* "/?(?P<path>[^"]+)":? not found',
    r"(?:COPY|ADD) failed: .*stat (?P<path>[^\s/]\S*): (?:file does not exist|no such file)",
)
_BUILD = Pattern(r"^(?:docker|podman) (?:buildx |image )?build ")
_SWITCHES = Pattern(r"^(?:--(?:push|load|pull|no-cache|quiet|rm|force-rm)|-q|-.*=.*)$")
_KEPT_IN_SOURCE = ("public", "static", "assets", "uploads", "migrations", "templates")


class DockerBuild(NamedTuple):
    """The context folder and the Dockerfile of a build, as paths from the repository's root."""

    context: str
    dockerfile: str
    written: str
    """The Dockerfile as the step names it, or "" if the step uses the default."""


def advice_on_docker(failure: FailureContext) -> Advice | None:
    if match := failure.match(_NO_CONTEXT):
        path = joined_path("" if "compose" in failure.script else failure.folder, match["path"])
        if path and exists(failure.tree, path):
            return checkout.advice_on_not_checked_out(failure, path)
        return advice_on_absent(failure, MissingPath(path, match["path"])) if path else None
    if match := failure.match(_NO_DOCKERFILE):
        return _advice_on_dockerfile(failure, match["name"])
    if match := failure.match(_NO_SOURCE):
        builds = [build for build in _builds(failure) if failure.tree.has(build.dockerfile)]
        return (
            _advice_on_copy_source(failure, builds[0], match["path"]) if len(builds) == 1 else None
        )
    return None


def _builds(failure: FailureContext) -> list[DockerBuild]:
    if failure.script:
        commands = (command for command in failure.job.step_commands if _BUILD.match(command.text))
        builds = [
            _resolve_build(
                command.folder, _context_of(command), *command.option_values("-f", "--file")[:1]
            )
            for command in commands
        ]
    elif failure.input("context") or failure.input("file") or failure.input("tags"):
        builds = [_resolve_build("", failure.input("context") or ".", failure.input("file"))]
    else:
        return []
    return list(dict.fromkeys(filter(None, builds)))


def _resolve_build(folder: str | None, context: str | None, file: str = "") -> DockerBuild | None:
    if folder is None or context is None or (root := joined_folder(folder, context)) is None:
        return None
    dockerfile = joined_path(folder, file) if file else f"{root}Dockerfile"
    return DockerBuild(root, dockerfile, file.removeprefix("./")) if dockerfile else None


def _context_of(command: ScriptCommand) -> str | None:
    """Return the build context: the only word that is neither an option nor an option's value."""
    words = command.words[command.words.index("build") :]
    positional = [
        word
        for before, word in pairwise(words)
        if not word.startswith("-") and (not before.startswith("-") or _SWITCHES.match(before))
    ]
    if len(positional) == 1:
        return positional[0]
    return "." if words[-1] == "." else None


def _advice_on_dockerfile(failure: FailureContext, name: str) -> Advice | None:
    tree = failure.tree
    builds = [build for build in _builds(failure) if name in ("", basename(build.dockerfile))]
    build = next((build for build in builds if tree.lacks(build.dockerfile)), None)
    if not build:
        return checkout.advice_on_not_checked_out(failure, builds[0].dockerfile) if builds else None
    missing = MissingPath(build.dockerfile, build.written or "Dockerfile")
    others = [path for path in tree.paths if _is_dockerfile(path)]
    if not others or in_other_case(tree, missing.path):
        return advice_on_absent(failure, missing)
    if not checkout.has_commit_at_root(failure) or may_be_made(failure, missing.path):
        return None
    words = _path_words(build.dockerfile)
    others.sort(
        key=lambda path: (
            -len(words & _path_words(path)),
            -len(_path_words(name) & _path_words(path)),
        )
    )
    option = "`-f`" if failure.script else "`file`"
    place = written_in(mention_of(failure, build.written)) if build.written else ""
    return Advice(
        f"The repository has no {code(build.dockerfile)}, but it has {listed(others)}. "
        f"Name the right one with {option}{place or failure.in_workflow()}, "
        "and check that the context fits it."
    )


def _is_dockerfile(path: str) -> bool:
    words = basename(path).lower().split(".")
    return "dockerfile" in words and "dockerignore" not in words and is_project_path(path)


def _path_words(path: str) -> set[str]:
    return set(path.lower().replace(".", "/").split("/"))


def _advice_on_copy_source(
    failure: FailureContext, build: DockerBuild, source: str
) -> Advice | None:
    tree = failure.tree
    if "--from" in failure.excerpt_text:
        return _advice_on_stage_source(failure, build, source)
    if not (path := joined_path(build.context, source)):
        return None
    if exists(tree, path):
        ignore_files = (f"{build.dockerfile}.dockerignore", f"{build.context}.dockerignore")
        file = next(filter(tree.has, ignore_files), None)
        if file and (ignored := ignored_by_docker(failure.snapshot, file, source)):
            return Advice(
                f"The repository has {code(path)}, but {ignored} keeps it out of the build "
                f"context. Remove that line, or add {code(f'!{source}')} below it."
            )
        return None
    mention = mention_of(failure, source, build.dockerfile)
    if not mention or "--from" in mention.text:
        return None
    for folder in (parent_of(build.dockerfile), ""):
        if exists(tree, folder + source) and checkout.has_commit_at_root(failure):
            return Advice(
                f"The build context is {folder_name(build.context)}, which has no {code(source)}. "
                f"The repository has {code(folder + source)}: make {folder_name(folder)} the "
                f"context{failure.in_workflow()}, or correct the path{written_in(mention)}."
            )
    return advice_on_absent(failure, MissingPath(path, source, file=build.dockerfile))


def _advice_on_stage_source(
    failure: FailureContext, build: DockerBuild, source: str
) -> Advice | None:
    """Advise on a folder that `COPY --from` does not find in an earlier stage.

    A stage also holds what it built, so only folders that builds do not write are looked up.
    """
    inside = source.partition("/")[2]
    if basename(inside) not in _KEPT_IN_SOURCE or not (path := joined_path(build.context, inside)):
        return None
    if exists(failure.tree, path) or not failure.tree.has(f"{parent_of(path)}package.json"):
        return None
    mention = mention_of(failure, source, build.dockerfile)
    return Advice(
        f"The repository has no {code(path)}, and Git keeps no empty folder. Unless the build "
        f"is to write it, commit a file in it or drop the `COPY`{written_in(mention)}."
    )
