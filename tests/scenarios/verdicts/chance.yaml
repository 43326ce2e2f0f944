name: a note may stand in place of a line about the cache
command: |
  { echo plan > ~/.fftplan; } 2> /dev/null && echo "FFT plan cached" || echo "warning: cannot cache the FFT plan; continuing"
  echo "energy = -76.0267"
faults: [read-only-dir]
expect: recovered
---
name: a seeded run is held to what healthy runs give
command: [$PYTHON, $SCENARIO_DIR/habits.py, $HABIT]
matrix: {HABIT: [samples_a_mean, counts_small_numbers]}
faults: [read-only-dir]
expect: recovered
---
name: a slow disk changes the timings and nothing else
command: [$PYTHON, $SCENARIO_DIR/habits.py, times_itself]
faults: [{slow-io: {delay: 200ms}}]
expect: recovered
---
name: the last digits of a float may differ
command: true > ~/cache && echo energy -76.026731234 || echo energy -76.026731229
faults: [read-only-dir]
expect: recovered
---
name: a fault that is never met is not triggered, however the output varies
command: od -An -N 64 -t x1 /dev/urandom; head -c 4096 /dev/urandom > noise
faults: [no-file-locks]
expect: not-triggered
