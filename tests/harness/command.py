"""`whyred` in a process of its own, while the test's servers go on answering."""

import asyncio
import os
import sys
from subprocess import PIPE, CompletedProcess

_NOT_INHERITED = ("EXPLAIN_", "GITHUB_", "GH_", "OPENAI_", "FORCE_COLOR")


async def whyred(folder, *args, **variables):
    """`folder` is its home and its working folder."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(_NOT_INHERITED)}
    home = {"HOME": str(folder), "XDG_CACHE_HOME": str(folder / "cache")}
    process = await asyncio.create_subprocess_exec(
        sys.executable,
        "-m",
        "bot",
        *args,
        cwd=folder,
        env=inherited | home | variables,
        stdout=PIPE,
        stderr=PIPE,
    )
    out, err = await process.communicate()
    return CompletedProcess(args, process.returncode, out.decode(), err.decode())
