name: incidents/e7-shared-gpu/memory/reported
about: Other users' jobs held the node's GPUs, and a memory test found nothing to allocate.
source: E7
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL --unguarded
faults:
  - device-memory: { free: 4KiB }
expect:
  outcome: crash
---
name: incidents/e7-shared-gpu/memory/guarded
about: The error gives the need and what is free.
source: E7
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL
faults:
  - device-memory: { free: 4KiB }
expect:
  outcome: clear-error
  message: [not enough device memory, nvidia-smi]
---
name: incidents/e7-shared-gpu/busy/reported
about: In exclusive mode, a GPU that is in use cannot be opened at all.
source: E7
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL --unguarded
faults:
  - gpu-busy
expect:
  outcome: crash
---
name: incidents/e7-shared-gpu/busy/guarded
about: The error says that another process holds it.
source: E7
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL
faults:
  - gpu-busy
expect:
  outcome: clear-error
  message: [busy, another process]
