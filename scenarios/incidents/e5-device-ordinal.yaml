name: incidents/e5-device-ordinal/reported
about: Run by hand outside Slurm, a test asked for a device that was not there.
source: E5
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL --unguarded
faults:
  - device-ordinal
expect:
  outcome: crash
---
name: incidents/e5-device-ordinal/guarded
about: The error says how many devices there are, and names the variable that cured it.
source: E5
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL
faults:
  - device-ordinal
expect:
  outcome: clear-error
  message: [invalid device ordinal, CUDA_VISIBLE_DEVICES]
