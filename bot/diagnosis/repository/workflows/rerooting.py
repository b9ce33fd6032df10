"""Make a log's commands and patches work from the root, since it omits `working-directory`."""

import shlex
from dataclasses import replace
from posixpath import join, normpath

from bot.diagnosis.describe.commands.allowed import may_fix, may_reproduce
from bot.diagnosis.describe.remedy import with_allowed_commands
from bot.diagnosis.model import Finding
from bot.diagnosis.repository.patches import files_of
from bot.diagnosis.repository.tree import Tree
from bot.diagnosis.steps.shell import tokens_in, unquoted


def with_commands_from_root(finding: Finding, folder: str, tree: Tree) -> Finding:
    """Make the finding's commands enter `folder` first, and drop those that are then disallowed."""
    if not folder:
        return finding
    reproduce, fix, hint = finding.reproduce, finding.fix, finding.hint
    if reproduce and may_reproduce(reproduce):
        reproduce = _from_root(reproduce, folder, tree)
    if fix and may_fix(fix):
        fix = _from_root(fix, folder, tree)
        hint = hint and hint.replace(f"`{finding.fix}`", f"`{fix}`")
    return with_allowed_commands(replace(finding, reproduce=reproduce, fix=fix, hint=hint))


def _from_root(command: str, folder: str, tree: Tree) -> str:
    words = tokens_in(command)
    if words[0] != "cd":
        inside = (_from_folder(word, folder, tree) for word in words)
        return " ".join(["cd", _quoted(folder), "&&", *inside])
    # This is either the script's own `cd`, which starts in the folder, or one whose target the log
    # gave from the root.
    target = normpath(unquoted(words[1]))
    below = normpath(join(folder, target))
    is_from_root = f"{target}/".startswith(f"{folder}/") or _exists(target, tree)
    if is_from_root and not _exists(below, tree):
        return command
    return " ".join(["cd", _quoted(below), *words[2:]])


def _from_folder(word: str, folder: str, tree: Tree) -> str:
    """Make a word relative to `folder` if it is a path that starts at the repository's root."""
    value = unquoted(word).removeprefix("./")
    path = value.partition(":")[0]
    if not value.startswith(f"{folder}/") or _exists(f"{folder}/{path}", tree):
        return word
    return _quoted(value.removeprefix(f"{folder}/") or ".") if _exists(path, tree) else word


def _quoted(path: str) -> str:
    return shlex.quote(f"./{path}" if path.startswith("-") else path)


def _exists(path: str, tree: Tree) -> bool:
    return tree.has(path) or bool(tree.below(f"{path.rstrip('/')}/"))


def patch_from_root(patch: str, folder: str, script: str, tree: Tree) -> str:
    """Prefix the patch's paths with `folder` where they are relative to it.

    git prints paths from the root, but other tools print them from the folder that they run in.
    """
    if not folder:
        return patch
    for path in dict.fromkeys(file.path for file in files_of(patch)):
        full_path = f"{folder}/{path}"
        if tree.has(full_path) and not (tree.has(path) and "git diff" in script):
            patch = f"\n{patch}".replace(_header(path), _header(full_path))[1:]
    return patch


def _header(path: str) -> str:
    name = f"{path}\t" if " " in path else path
    return f"\n--- a/{name}\n+++ b/{name}\n"
