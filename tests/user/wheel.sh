#!/usr/bin/env bash
# wheel.sh WHEEL   Tries a wheel in a fresh virtual environment, as an ordinary user with no cargo.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$checkout/examples/pytest" "$work/project"
cp "$checkout/examples/tutorial/train.py" "$work/project"
mkdir "$work/home" "$work/wheels"
cp "$1" "$work/wheels"
python3 -m venv "$work/venv"
"$work/venv/bin/pip" --quiet download --dest "$work/wheels" pytest pytest-xdist
cd "$work/project"

try() {
  if command -v cargo; then exit 1; fi
  pip install --no-index --find-links ../wheels ../wheels/shakedown-*.whl pytest pytest-xdist
  # The script has bugs, so the audit must end with findings.
  shakedown audit -- python train.py >report || [ $? = 1 ]
  grep 'FAIL damaged' report
  pytest -n 2 | grep '3 passed'
  CARELESS=1 pytest >report || [ $? = 1 ]
  grep '3 failed' report
}

unshare --map-user=65534 --map-group=65534 env -i HOME="$work/home" PATH="$work/venv/bin:/usr/bin:/bin" \
  SHAKEDOWN_GPU=virtual bash -euxo pipefail -c "$(declare -f try); try"
