about: Two jobs compile into one cold kernel cache.
command: mini-solver --poisson 8
faults: [cache-race]
expect: recovered
