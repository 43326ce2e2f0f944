# `cuda-stream` is BabelStream 57637d5, in CMake's build of its CUDA model. It uses NVML.
name: upstream/babelstream/ecc-error
about: It checks every call, and gives CUDA's text for the error.
tags: [upstream]
requires: [cuda-stream]
command: cuda-stream -s 65536 -n 2
faults: [ecc-error]
expect:
  outcome: clear-error
  message: uncorrectable ECC error
