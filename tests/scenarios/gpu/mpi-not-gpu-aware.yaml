name: mpi-not-gpu-aware/careless
requires: [$OPEN_MPI_5/bin/mpiexec]
env: { OMPI_MCA_pml: ob1, OMPI_MCA_btl: "self,sm" }
setup: >
  cc -o prog "$SCENARIO_DIR/exchange.c" -I"$CUDA_HOME/include" -lcuda
  -I"$OPEN_MPI_5/include" -L"$OPEN_MPI_5/lib" -Wl,-rpath,"$OPEN_MPI_5/lib" -lmpi
launcher: $OPEN_MPI_5/bin/mpiexec -n $RANKS
ranks: 2
command: ./prog careless
faults: [mpi-not-gpu-aware]
expect: { outcome: crash }
---
name: mpi-not-gpu-aware/careful
requires: [$OPEN_MPI_5/bin/mpiexec]
env: { OMPI_MCA_pml: ob1, OMPI_MCA_btl: "self,sm" }
setup: >
  cc -o prog "$SCENARIO_DIR/exchange.c" -I"$CUDA_HOME/include" -lcuda
  -I"$OPEN_MPI_5/include" -L"$OPEN_MPI_5/lib" -Wl,-rpath,"$OPEN_MPI_5/lib" -lmpi
launcher: $OPEN_MPI_5/bin/mpiexec -n $RANKS
ranks: 2
command: ./prog careful
faults: [mpi-not-gpu-aware]
expect: { outcome: recovered }
---
name: mpi-not-gpu-aware/strict
requires: [$OPEN_MPI_5/bin/mpiexec]
env: { OMPI_MCA_pml: ob1, OMPI_MCA_btl: "self,sm" }
setup: >
  cc -o prog "$SCENARIO_DIR/exchange.c" -I"$CUDA_HOME/include" -lcuda
  -I"$OPEN_MPI_5/include" -L"$OPEN_MPI_5/lib" -Wl,-rpath,"$OPEN_MPI_5/lib" -lmpi
launcher: $OPEN_MPI_5/bin/mpiexec -n $RANKS
ranks: 2
command: ./prog strict
faults: [mpi-not-gpu-aware]
expect: { outcome: clear-error }
---
name: mpi-not-gpu-aware/never-was
requires: [mpicc, mpiexec, ompi_info]
setup: mpicc -o prog "$SCENARIO_DIR/exchange.c" -I"$CUDA_HOME/include" -lcuda
ranks: 2
command: ./prog careful
faults: [mpi-not-gpu-aware]
expect: { outcome: not-triggered }
