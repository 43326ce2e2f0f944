about: The program is executed from the run's own directory.
files: ../solver
command: ./solver
faults: [read-only-dir]
expect: clear-error
