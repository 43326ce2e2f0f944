name: incidents/d7-unknown-user/reported
about: >-
  A node had lost its directory service, so look-ups of the user's name failed. Python libraries
  make one to name their cache folders.
source: D7
command: python3 -c 'import getpass; print(getpass.getuser())'
requires: [python3]
env: { USER: null, LOGNAME: null, LNAME: null, USERNAME: null }
faults:
  - unknown-user
expect:
  outcome: crash
---
name: incidents/d7-unknown-user/guarded
about: A program that names its temporary cache by the user's number needs no look-up.
source: D7
command: mini-solver --poisson 6 --fallback temp-cache
result: { lines: "^true residual" }
faults:
  - unknown-user
  - read-only-dir
expect:
  outcome: recovered
