about: The disk fills before the result is written.
command: solver
faults: [disk-full]
expect: clear-error
