"""Advise on a command that was not found, and that one of the project's dependencies provides."""

from typing import NamedTuple

from bot.diagnosis.describe.package_keys import key_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import Advice, code
from bot.diagnosis.repository.hints.lookups.environments import launcher_of
from bot.diagnosis.repository.hints.lookups.failure import FailureContext
from bot.diagnosis.repository.hints.lookups.folders import files_named, nearest_files
from bot.diagnosis.repository.hints.lookups.known import known_commands, well_known
from bot.diagnosis.repository.hints.lookups.mentions import mention_of, written_in
from bot.diagnosis.repository.hints.lookups.package_json import (
    PackageJson,
    advice_on_uninstalled,
    node_installs,
    packages_above,
)
from bot.diagnosis.repository.hints.lookups.requirements import Requirements

_LAUNCHERS = {"npm": "npx", "pnpm": "pnpm exec", "yarn": "yarn", "bun": "bunx"}
_RUNS_OTHER_PACKAGES = Pattern(r"workspace|--prefix|--filter| -r|turbo|lerna|nx |&& cd|'cd ")


class DependencyCommand(NamedTuple):
    """The result for a command that a dependency provides.

    Even if there is no advice, the command must not be treated as a typo or as a tool to set up.
    """

    advice: Advice | None = None


def as_dependency(failure: FailureContext, name: str) -> DependencyCommand | None:
    return (
        _node_dependency(failure, name)
        or _python_dependency(failure, name)
        or _php_or_ruby_dependency(failure, name)
    )


def _node_dependency(failure: FailureContext, name: str) -> DependencyCommand | None:
    package = well_known()["node_commands"].get(name, name)
    is_known = name in well_known()["node_commands"]
    if not is_known and name in known_commands():
        return None
    manifests = packages_above(failure, failure.job.folder_for(name) or failure.folder)
    listing = (file for file in manifests if file.section_of(package) or file.section_of(name))
    if manifest := next(listing, None):
        if not manifest.section_of(package):
            package = name
        launchers = (_LAUNCHERS[command.program] for command in node_installs(failure))
        return DependencyCommand(
            advice_on_uninstalled(failure, manifest, package)
            or _advice_on_launcher(failure, manifest.path, name, next(launchers, ""))
        )
    if not is_known or not manifests or name == "playwright":  # Python has a `playwright` too.
        return None
    if _may_run_in_other_package(failure, manifests[0]):
        return None
    launch = f", and call it as {code(f'npx {name}')}" if _is_called_by_step(failure, name) else ""
    fact = f"{code(manifests[0].path)} does not list {code(package)}"
    return DependencyCommand(Advice(f"{fact}. Add it to `devDependencies`{launch}."))


def _may_run_in_other_package(failure: FailureContext, package: PackageJson) -> bool:
    """Return whether the failing script may belong to another package than the step's folder."""
    if len(files_named(failure.tree, ["package.json"])) == 1:
        return False
    text = f"{failure.script} {package.table('scripts')} {list(package.fields)}"
    return not failure.step or bool(_RUNS_OTHER_PACKAGES.search(text))


def _python_dependency(failure: FailureContext, name: str) -> DependencyCommand | None:
    package = well_known()["python_commands"].get(name, name)
    is_known = name in well_known()["python"]["commands"] or package != name
    if not (
        is_known
        or nearest_files(failure.tree, failure.folder, "pyproject.toml", "requirements.txt")
    ):
        return None
    requirements = Requirements(failure)
    if (listings := requirements.listings({key_of(package)})) is None:
        return DependencyCommand() if is_known else None
    if listings:
        launcher = "" if "activate" in failure.script else launcher_of(requirements)
        return DependencyCommand(
            requirements.why_not_installed(listings)
            or _advice_on_launcher(failure, listings[0].file, name, launcher)
        )
    if not is_known or not requirements.installed_manifests or not (file := requirements.main_file):
        return None
    fact = f"{code(file)} does not list {code(package)}"
    place = failure.in_workflow(requirements.installs[-1])
    return DependencyCommand(
        Advice(f"{fact}. Add it to the dependencies that the job installs{place}.")
    )


def _php_or_ruby_dependency(failure: FailureContext, name: str) -> DependencyCommand | None:
    """Look the command up among the dependencies of Composer or Bundler."""
    is_php = "vendor/bin/" in failure.message
    manifest, program = ("composer.json", "composer") if is_php else ("Gemfile", "bundle")
    if not (files := nearest_files(failure.tree, failure.folder, manifest)):
        return DependencyCommand() if is_php else None
    job = failure.job
    gemfile = None if is_php else failure.snapshot.text(files[0])
    if gemfile and name not in gemfile:
        if "bundler" not in failure.message or "gemspec" in gemfile:
            return None
        fact = f"{code(files[0])} does not list {code(name)}"
        return DependencyCommand(Advice(f"{fact}. Add the gem that provides it."))
    installs = [
        command
        for command in job.commands
        if command.program == program and command.words[1:2] != ("exec",)
    ]
    if job.has_known_installs and not installs:
        fact = f"No step before installs what {code(files[0])} lists"
        remedy = f"Run `{program} install` before the step{failure.in_workflow()}"
        return DependencyCommand(Advice(f"{fact}. {remedy}."))
    return DependencyCommand(
        _advice_on_launcher(failure, files[0], name, "bundle exec" if gemfile else "")
    )


def _advice_on_launcher(
    failure: FailureContext, manifest: str, name: str, launcher: str
) -> Advice | None:
    """Advise to call the command through `launcher`, such as `npx`, if the step calls it bare."""
    if not launcher or not _is_called_by_step(failure, name):
        return None
    return Advice(
        f"{code(name)} comes from {code(manifest)}, so it is not on the shell's `PATH`. "
        f"Write {code(f'{launcher} {name}')}{written_in(mention_of(failure, name))}."
    )


def _is_called_by_step(failure: FailureContext, name: str) -> bool:
    return any(command.words[0] == name for command in failure.job.step_commands)
