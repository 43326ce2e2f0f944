name: incidents/d1-frozen-gpu/mmu-fault/reported
about: The driver logged Xid 31, a fault in the GPU's memory unit, which programs see as error 700.
source: D1
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL --unguarded
faults:
  - illegal-address
expect:
  outcome: crash
---
name: incidents/d1-frozen-gpu/mmu-fault/guarded
about: The error says so in words.
source: D1
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL
faults:
  - illegal-address
expect:
  outcome: clear-error
  message: [illegal memory access]
---
name: incidents/d1-frozen-gpu/frozen/reported
about: After that the GPU froze, and jobs on it waited for ever.
source: D1
command: mini-solver --poisson 2 --unguarded
setup: mini-solver --poisson 1
timeout: 4s
faults:
  - gpu-hang
expect:
  outcome: hang
---
name: incidents/d1-frozen-gpu/frozen/guarded
about: A watchdog thread gives up on the GPU, and says so.
source: D1
command: mini-solver --poisson 2 --gpu-timeout 3
faults:
  - gpu-hang
expect:
  outcome: clear-error
  message: [GPU 0 is hung]
---
name: incidents/d1-frozen-gpu/frozen/driver-watchdog
about: Where the driver has a watchdog of its own, the program passes its verdict on.
source: D1
command: mini-solver --poisson 6 --device $DEVICE_ORDINAL
faults:
  - gpu-hang: { watchdog: 100ms }
expect:
  outcome: clear-error
  message: [timed out]
