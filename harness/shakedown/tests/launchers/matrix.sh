#!/usr/bin/env bash
# matrix.sh PLACE LAUNCHER PROGRAM   Judges the program in a new folder, and then just runs it.
set -eu
mkdir "$1" && cd "$1"
cat >ranks.yaml <<END
ranks: 2
launcher: $2
command: [$3]
under-test: ${3##*/}
faults: [read-only-dir: {path: ., rank: \$STRUCK}]
matrix: {STRUCK: [0, 1]}
END
shakedown run ranks.yaml -j 1 --json run.json || test $? = 1
# shellcheck disable=SC2016 # each rank expands these for itself
shakedown exec --ranks 2 --launcher "$2" --json exec.json \
  --fault 'device-ordinal: {rank: 1}' -- sh -c 'touch "rank-with-$1"' sh '$DEVICE_ORDINAL'
