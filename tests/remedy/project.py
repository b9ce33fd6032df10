"""A small repository in which a step's script is really run, and its output diagnosed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bot.diagnosis import diagnose
from tests.diagnosis.logs import EXIT, ROOT, job_log, script

ENVIRONMENT = os.environ | {
    "PATH": os.pathsep.join((str(Path(sys.executable).parent), os.environ["PATH"])),
    "CI": "true",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    "RUFF_NO_CACHE": "true",
    # No tool may leave the machine.
    "CHECKPOINT_DISABLE": "1",
    "GOPROXY": "off",
    "GOTOOLCHAIN": "local",
    "CARGO_NET_OFFLINE": "true",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "pnpm_config_offline": "true",
    "pnpm_config_update_notifier": "false",
    "UV_OFFLINE": "1",
    "npm_config_offline": "true",
    "npm_config_update_notifier": "false",
}


def needs(*programs):
    for program in programs:
        if not shutil.which(program, path=ENVIRONMENT["PATH"]):
            pytest.skip(f"{program} is not installed")


class Project:
    def __init__(self, root, files):
        self.root = root.resolve()
        self.write(files)
        assert self.run("git init -q && git add -A").returncode == 0

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(text.encode())

    def run(self, command, folder="", given=""):
        return subprocess.run(
            ["bash", "-e", "-c", command],
            cwd=self.root / folder,
            env=ENVIRONMENT,
            input=given.encode(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )

    def log_of(self, command, folder=""):
        """`folder` is the step's `working-directory`, which a log does not give."""
        ran = self.run(command, folder)
        assert ran.returncode, ran.stdout
        self.output = ran.stdout.decode().replace(str(self.root), ROOT)
        return job_log([*script(command), *self.output.split("\n")[:-1], EXIT])

    def failures(self, command, folder=""):
        return [one for one in diagnose(self.log_of(command, folder)).findings if one.fatal]
