name: incidents/e1-cpu-node/reported
about: >-
  A command stood above the batch script's directives, so Slurm ignored them and ran the job on a
  node with no GPU. The CUDA errors were blamed on MPI.
source: E1
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL --unguarded
matrix: { DRIVER: [present, absent] }
faults:
  - no-gpu: { driver: $DRIVER }
expect:
  outcome: crash
---
name: incidents/e1-cpu-node/guarded
about: The error says that there is no GPU, and how to ask for one.
source: E1
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL
matrix: { DRIVER: [present, absent] }
faults:
  - no-gpu: { driver: $DRIVER }
expect:
  outcome: clear-error
  message: [--gres=gpu]
  matches: ["no (GPU|CUDA-capable device)"]
