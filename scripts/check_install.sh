#!/usr/bin/env bash
# Install into empty environments, from a built wheel and from a Git URL, and write a report
# from another folder. This finds data files that are missing from the package.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

check() {
  "${PYTHON:-python3}" -m venv "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check --no-compile "$2"
  "$1/bin/facespace" report -o "$1/report"
  test -s "$1/report/index.html"
}

"$project/.venv/bin/python" -m pip wheel --quiet --disable-pip-version-check --no-deps "$project"
check from-wheel facespace-*.whl
check from-git "git+file://$project"
