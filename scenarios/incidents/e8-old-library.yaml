name: incidents/e8-old-library/reported
about: >-
  The system's old copy of a library shadowed the right one, and the loader refused to start the
  program. That was zlib; here it is libgcc. No program can improve on this, since none of its
  code has run.
source: E8
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL
faults:
  - library-version: { library: libgcc_s.so.1, state: old }
expect:
  outcome: clear-error
  message: [libgcc_s.so.1, not found]
