name: incidents/d6-no-transport/reported
about: >-
  InfiniBand was down, so Open MPI found no transport. It ends the job inside MPI_Init, before a
  program can add anything to its complaint.
tags: [mpi]
requires: [mpiexec]
ranks: 4
command: mini-pic -d 2 2 -s 10 --device $DEVICE_ORDINAL --output ~/dumps --output-from 5 --aggregators 2
faults:
  - mpi-transport
expect:
  outcome: clear-error
