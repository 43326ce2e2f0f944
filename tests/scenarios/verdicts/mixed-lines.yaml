name: lines of two ranks that run into each other are still their results
requires: [mpiexec]
ranks: 2
# Under the fault, both ranks print their number before either ends its line.
command: |
  if mkdir ~/cache$OMPI_COMM_WORLD_RANK 2>&-; then echo 4950; exit; fi
  printf 4950
  touch printed$OMPI_COMM_WORLD_RANK
  until [ -e printed0 ] && [ -e printed1 ]; do sleep 0.1; done
  sleep 0.5
  echo
faults: [read-only-dir]
result: {lines: '^\d+$'}
expect: recovered
