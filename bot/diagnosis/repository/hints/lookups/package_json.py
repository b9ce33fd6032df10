"""Read what a Node project declares, and check whether the job installed it."""

import json
from posixpath import basename
from typing import Any, NamedTuple

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.steps.targets import FOLDER_OPTIONS
from bot.diagnosis.repository.hints.advice import Advice, code, folder_name
from bot.diagnosis.repository.hints.lookups.failure import FailureContext
from bot.diagnosis.repository.hints.lookups.folders import nearest_files, parent_of
from bot.diagnosis.repository.hints.lookups.job import ScriptCommand
from bot.diagnosis.repository.manifests.locks import LOCKS

MAX_MANIFESTS = 3

_SECTIONS = ("dependencies", "optionalDependencies", "peerDependencies", "devDependencies")
_INSTALLS = Pattern(
    r"^(?:npm|pnpm|yarn|bun)(?: \S+)*? (?:ci|i|install|add|focus)(?: |$)|^yarn(?: -\S+)*$"
)
_WITHOUT_DEV = Pattern(r" (--omit[= ]dev|--only[= ]prod\w*|--prod(?:uction)?(?:=true)?)(?: |$)")
_WITH_DEV = Pattern(r" (?:--include[= ]dev|--prod(?:uction)?[= ]false|--dev)(?: |$)")


class PackageJson(NamedTuple):
    path: str
    fields: dict[str, Any]

    def table(self, name: str) -> dict[str, Any]:
        table = self.fields.get(name)
        return table if isinstance(table, dict) else {}

    def section_of(self, package: str) -> str | None:
        return next((section for section in _SECTIONS if package in self.table(section)), None)


def _read_package(failure: FailureContext, path: str) -> PackageJson | None:
    try:
        fields = json.loads(failure.snapshot.text(path) or "")
    except (ValueError, RecursionError):
        return None
    return PackageJson(path, fields) if isinstance(fields, dict) else None


def packages_above(failure: FailureContext, path: str) -> list[PackageJson]:
    """Return the `package.json` files above `path`, nearest first.

    Return none at all if one of them cannot be read, since that one may list anything.
    """
    paths = nearest_files(failure.tree, path, "package.json")[:MAX_MANIFESTS]
    failure.snapshot.need(paths)
    packages = [package for file in paths if (package := _read_package(failure, file))]
    return packages if len(packages) == len(paths) else []


def node_installs(failure: FailureContext) -> list[ScriptCommand]:
    commands = (command for command in failure.job.commands if _INSTALLS.match(command.text))
    return [
        command for command in commands if {"-g", "--global", "global"}.isdisjoint(command.words)
    ]


def advice_on_uninstalled(
    failure: FailureContext, manifest: PackageJson, package: str
) -> Advice | None:
    """Say why `package`, which the manifest lists, was not installed. Return None if it may be."""
    job, folder, installs = failure.job, parent_of(manifest.path), node_installs(failure)
    if job.runs_elsewhere or not job.has_known_installs:
        return None
    fact = f"{code(manifest.path)} lists {code(package)}"
    install_command = _install_command(failure, folder)
    if not installs:
        return Advice(
            f"{fact}, but no step before installs the dependencies. "
            f"Run `{install_command}` before the step{failure.in_workflow()}."
        )
    reasons = [_why_without_dev(failure, command) for command in installs]
    if manifest.section_of(package) == "devDependencies" and all(reasons):
        return Advice(
            f"{fact} only in `devDependencies`, which {code(reasons[0])} leaves out. "
            f"Install them too{failure.in_workflow(installs[0])}."
        )
    if _is_skipped_by_installs(failure, folder, installs):
        return Advice(
            f"{fact}, but the job installs only in {folder_name(installs[0].folder or '')}. "
            f"Run `{install_command}` in {folder_name(folder)} before the "
            f"step{failure.in_workflow()}."
        )
    return None


def _install_command(failure: FailureContext, folder: str) -> str:
    updates = {lock.name: lock.update_command for lock in LOCKS if "package.json" in lock.manifests}
    commands = updates | {"package-lock.json": "npm ci"}
    locks = nearest_files(failure.tree, folder, *commands)
    return commands[basename(locks[0])] if locks else "npm install"


def _why_without_dev(failure: FailureContext, command: ScriptCommand) -> str:
    """Return the flag or setting that makes this install skip `devDependencies`, or ""."""
    if flag := _WITHOUT_DEV.search(command.text):
        return str(flag[1])
    step = failure.step
    scopes = (step.job, step.root) if step else ()
    modes = (scope["env"]["NODE_ENV"].text for scope in scopes if scope["env"]["NODE_ENV"])
    is_overridden = any(node["env"]["NODE_ENV"] for node in failure.job.earlier_steps)
    obeys_node_env = (
        command.program == "npm" and not _WITH_DEV.search(command.text) and not is_overridden
    )
    return "NODE_ENV: production" if obeys_node_env and next(modes, "") == "production" else ""


def _is_skipped_by_installs(
    failure: FailureContext, folder: str, installs: list[ScriptCommand]
) -> bool:
    """Return whether none of the job's installs covers the package in `folder`.

    An install in a workspace's root, or in any of its packages, covers all of them.
    """
    if any(
        command.folder in (None, folder) or command.option_values(*FOLDER_OPTIONS)
        for command in installs
    ):
        return False
    packages = packages_above(failure, folder)
    installs_other_packages = any(
        "workspaces" in package.fields or "postinstall" in package.table("scripts")
        for package in packages
    )
    if installs_other_packages:
        return False
    return not nearest_files(failure.tree, folder, "pnpm-workspace.yaml", "lerna.json")
