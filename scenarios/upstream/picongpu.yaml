# `picongpu` is PIConGPU b5d543484: the KelvinHelmholtz example in 2D, built for CUDA with the
# plugins EnergyFields and CountParticles, and without openPMD.
name: upstream/picongpu/host-copy
about: >-
  Incident B2 in the program that had it. The host has no room for a copy of the particles' heap.
  The incident met that in the first openPMD dump, and aborted. This build meets it at start-up,
  and catches the exception.
tags: [upstream]
requires: [picongpu]
command: picongpu -d 1 1 -g 48 48 --periodic 1 1 -s 2
faults:
  - host-memory: { limit: 1GiB }
expect:
  outcome: clear-error
  message: std::bad_alloc
---
name: upstream/picongpu/exit-137
about: Incident B3. The same copy takes the job over its limit, and it is killed without a word.
tags: [upstream]
requires: [picongpu]
command: picongpu -d 1 1 -g 48 48 --periodic 1 1 -s 2
faults:
  - host-memory: { limit: 1GiB, mode: kill }
expect:
  outcome: killed
---
name: upstream/picongpu/cpu-node
about: Incident E1. The job runs on a node with no GPU.
tags: [upstream]
requires: [picongpu]
command: picongpu -d 1 1 -g 48 48 --periodic 1 1 -s 2
faults: [no-gpu]
expect:
  outcome: clear-error
---
name: upstream/picongpu/rank-count
about: >-
  Incident E3. mpiexec starts another number of ranks than `-d` needs. Unlike the incident's
  version, this one catches the exception, and gives both numbers.
tags: [upstream, mpi]
requires: [picongpu, mpiexec]
ranks: 2
command: picongpu -d 1 2 -g 48 96 --periodic 1 1 -s 2
faults:
  - rank-count: { ranks: 1 }
expect:
  outcome: clear-error
  message: [MPI_COMM_WORLD has 1 ranks, 1x2x1]
---
name: upstream/picongpu/device-ordinal
about: Incident E5. The device that the program chooses is not the job's.
tags: [upstream]
requires: [picongpu]
command: picongpu -d 1 1 -g 48 48 --periodic 1 1 -s 2
faults: [device-ordinal]
expect:
  outcome: clear-error
  message: invalid device ordinal
