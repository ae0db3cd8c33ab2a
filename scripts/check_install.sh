#!/usr/bin/env bash
# Install facespace as users do, each time into an empty environment, and check that it works.
# Name some of the checks below, or none to run them all.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH

python=$project/.venv/bin/python
newest_python=3.14
extras=(--extra dask --extra heic --extra pdf)

uv() { "$project/.venv/bin/uv" --quiet "$@"; }
resolve() { uv pip compile "$project/pyproject.toml" --only-binary :all: --no-header "$@"; }
main_commands() { "$1/bin/python" "$project/scripts/run_main_commands.py"; }

# Wheels exist for the three systems on both processors. PyYAML, which Dask needs, has none for
# Python 3.11 on Windows on ARM.
wheels() {
  for platform in {x86_64,aarch64}-{pc-windows-msvc,apple-darwin,manylinux_2_28}; do
    resolve --python-platform "$platform" --python-version 3.11 --extra heic --extra pdf
    resolve --python-platform "$platform" --python-version $newest_python "${extras[@]}"
  done >/dev/null
}

# The README's command, from Git, on the newest Python and the newest release of everything.
newest() {
  local wanted=$newest_python
  if ! uv python find $wanted >/dev/null 2>&1 && command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$scratch/python" --channel conda-forge python=$wanted
    wanted=$scratch/python/bin/python
  fi
  # If neither has that Python, uv downloads it.
  UV_TOOL_DIR=tools UV_TOOL_BIN_DIR=tools/bin UV_PYTHON=$wanted uv tool install \
    --no-build-package opencv-python-headless "facespace[heic,pdf] @ git+file://$project"
  main_commands tools/facespace
}

# A built wheel, with pip and no extras, on the OpenCV of Colab and older Macs, and without the
# range coder as on ARM. The wheel must hold every file of the package.
wheel() {
  uv build --wheel --python "$python" --out-dir . "$project"
  diff <(git -C "$project/src" ls-files | sort) \
    <("$python" -m zipfile --list facespace-*.whl | grep -o '^facespace/[^ ]*' | sort)
  "$python" -m venv plain
  plain/bin/pip install --quiet --disable-pip-version-check --no-compile facespace-*.whl \
    'opencv-python-headless==5.0.*'
  plain/bin/pip uninstall --quiet --yes constriction
  main_commands plain
}

# The manual's line for keeping an OpenCV wheel that is there already, here the last of 4.x.
own_opencv() {
  uv venv --python "$python" own
  uv pip install --python own 'opencv-contrib-python-headless<5'
  echo opencv-python-headless | uv pip install --python own --excludes - "$project"
  own/bin/python -c 'import cv2; cv2.face.EigenFaceRecognizer_create()'
  main_commands own
}

# All tests, on the lowest release of each dependency that pyproject.toml allows.
lowest() {
  resolve --python "$python" --resolution lowest-direct --no-deps "${extras[@]}" >lowest.txt
  uv venv --python "$python" lowest
  uv pip install --python lowest --constraints lowest.txt --editable "${project}[test]"
  (cd "$project" && "$scratch/lowest/bin/pytest" -q -n 2 --dist worksteal)
}

[ $# -gt 0 ] || set -- wheels newest wheel own_opencv lowest
for check in "$@"; do
  echo "Checking: $check"
  "$check"
done
