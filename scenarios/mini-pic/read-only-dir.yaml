about: Compute nodes mount the home read-only, and the kernel cache is cold.
command: mini-pic -s 10 --device $DEVICE_ORDINAL
faults:
  - read-only-dir
expect:
  outcome: clear-error
  message: [read-only file system, .cache/mini-pic, --cache-dir]
