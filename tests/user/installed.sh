#!/usr/bin/env bash
# installed.sh SHAKEDOWN   Tries an installed binary as an ordinary user of a strict machine: no
# checkout, a read-only home, and noexec temporary folders. The mounts are in a private namespace.
set -euo pipefail

confine() {
  local checkout=$1 shakedown=$2 stage=$3 folder
  mount -t tmpfs none "$stage"
  cd "$stage"
  mkdir bin cuda
  cp "$shakedown" bin
  cp -r "$checkout/tests/user/project" .
  mount --rbind "$(dirname "$(realpath "$(command -v nvcc)")")/.." cuda

  mount -t tmpfs -o ro none "$checkout"
  for folder in /tmp /var/tmp /dev/shm; do mount -t tmpfs -o noexec none "$folder"; done
  mkdir /tmp/user /tmp/home
  mount --no-canonicalize --rbind . /tmp/user
  mount -t tmpfs -o ro none /tmp/home
  cd /tmp/user/project

  as_user with_no_executable_folder
  mount -o remount,exec /var/tmp
  as_user with_one_executable_folder
  [ -z "$(find /tmp /var/tmp /dev/shm -mindepth 1 -maxdepth 1 ! -name user ! -name home)" ]
}

as_user() {
  unshare --map-user=65534 --map-group=65534 env -i HOME=/tmp/home SHAKEDOWN_GPU=virtual \
    PATH="/tmp/user/bin:/tmp/user/cuda/bin:$PATH" bash -euxo pipefail -c "$(declare -f "$1"); $1"
}

with_no_executable_folder() {
  # The machine is as strict as this check claims.
  cp /bin/true /tmp/true
  if /tmp/true || touch ~/file; then exit 1; fi
  rm /tmp/true

  shakedown exec -- cc -g solver.c -I../cuda/include -lcuda -o solver
  shakedown exec -- cc runtime.c -I../cuda/include -l:libcudart.so.13 -o runtime
  shakedown exec -- nvidia-smi -L | grep 'GPU 0: Virtual GPU'
  shakedown run --no-skip installed/five.yaml installed/runtime.yaml
  cc installed/old-kernel.c -o old-kernel
  ./old-kernel shakedown run --no-skip installed/five.yaml installed/runtime.yaml

  shakedown init first
  shakedown init first/solver.yaml -- ./solver input.mtx
  shakedown run --no-skip first

  shakedown doctor | grep "no  runs' folders .* noexec"
  if shakedown run installed/own-code.yaml >report; then exit 1; fi
  grep '/tmp is mounted noexec' report
}

with_one_executable_folder() {
  shakedown doctor | grep "yes  runs' folders .* /var/tmp"
  shakedown run --no-skip installed/own-code.yaml
}

if [ "$1" = --inside ]; then
  confine "${@:2}"
else
  stage=$(mktemp -d)
  trap 'rmdir "$stage"' EXIT
  unshare --map-root-user --mount "$0" --inside "$(realpath "$(dirname "$0")/../..")" "$(realpath "$1")" "$stage"
fi
