name: incidents/d4-file-locks/reported
about: The file system had no locks, so HDF5 could not create its file (errno 37).
command: mini-pic -s 10 --output scratch --output-from 10 --unguarded
faults:
  - no-file-locks: { path: scratch }
expect:
  outcome: crash
---
name: incidents/d4-file-locks/guarded
about: The lock is tried before the first step, and the error names the way round it.
command: mini-pic -s 10 --output scratch --output-from 10 --io-timeout 3
faults:
  - no-file-locks: { path: scratch }
expect:
  outcome: clear-error
  message: [no locks available, HDF5_USE_FILE_LOCKING=FALSE]
  absent: ["step 0:"]
---
name: incidents/d4-file-locks/advice-taken
about: With locking turned off, the program never meets the fault.
command: mini-pic -s 10 --output scratch --output-from 10
result: { lines: "^result:", files: [scratch/data_10.h5] }
env: { HDF5_USE_FILE_LOCKING: "FALSE" }
faults:
  - no-file-locks: { path: scratch }
expect:
  outcome: not-triggered
