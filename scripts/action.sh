#!/usr/bin/env bash
# What action.yml runs: find a Python, install the Action's few packages, and run `whyred action`.
set -euo pipefail
source=$(cd "$(dirname "$0")/.." && pwd)

# The python3 of ubuntu-22.04 is 3.10. Like the other images, it has later ones in its tool cache.
find_python() {
  local python
  for python in python3 python3.{14,13,12,11} \
    "${RUNNER_TOOL_CACHE:-/opt/hostedtoolcache}"/Python/3.1[1-9].*/{x64,arm64}/bin/python3; do
    if "$python" -I -c 'import pip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$python"
      return
    fi
  done
  return 1
}

if ! python=$(find_python); then
  echo "::warning title=whyred::This runner has no Python 3.11 or later with pip. Run actions/setup-python before whyred."
  exit 0
fi

packages=$(mktemp -d "${RUNNER_TEMP:-/tmp}/whyred-packages.XXXXXX")
trap 'rm -rf "$packages"' EXIT
locks=(-r "$source/requirements-action.lock")
[ -z "${EXPLAIN_URL:-}" ] || locks+=(-r "$source/requirements-explain.lock")
# Only wheels, so nothing is run to install them. Little of them is imported, so none is compiled.
if ! env -u GITHUB_TOKEN -u EXPLAIN_API_KEY PIP_ROOT_USER_ACTION=ignore \
  "$python" -I -m pip install --quiet --disable-pip-version-check --no-deps --no-compile \
  --require-hashes --only-binary :all: --target "$packages" "${locks[@]}"; then
  echo "::warning title=whyred::whyred's packages could not be installed, so there is no report."
  exit 0
fi

# -P and -S: nothing is imported from the workspace, or from the packages of the runner's Python.
PYTHONPATH=$source:$packages "$python" -P -S -c 'from bot.cli import main; main(["action"])'
