# `gmx` is GROMACS 2026.3, built for CUDA without MPI. Its library has a static runtime 12.
name: upstream/gromacs/ecc-error
about: It gives CUDA's name and text for the error.
tags: [upstream]
requires: [gmx]
files: [water.mdp, water.top]
setup:
  - gmx solvate -cs spc216 -box 1.86206 -p water.top -o water.gro
  - gmx grompp -f water.mdp -p water.top -c water.gro -o water.tpr
command: gmx mdrun -s water.tpr -nb gpu -pme cpu -ntmpi 1 -ntomp 1
faults: [ecc-error]
expect:
  outcome: clear-error
  message: cudaErrorECCUncorrectable
---
name: upstream/gromacs/read-only-folder
about: It names the log that it cannot open, but not the reason.
tags: [upstream]
requires: [gmx]
files: [water.mdp, water.top]
setup:
  - gmx solvate -cs spc216 -box 1.86206 -p water.top -o water.gro
  - gmx grompp -f water.mdp -p water.top -c water.gro -o water.tpr
command: gmx mdrun -s water.tpr -nb gpu -pme cpu -ntmpi 1 -ntomp 1
faults: [read-only-dir: { path: . }]
expect:
  outcome: vague-error
  message: File input/output error
