// Each rank writes a file of its own. If it cannot, rank 0 crashes and any other says why.
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
  int rank, ranks;
  char name[32];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  sprintf(name, "rank%d.txt", rank);
  FILE *file = fopen(name, "w");
  int failed = !file && rank > 0;
  if (failed) perror(name);
  else fprintf(file, "%d of %d\n", rank, ranks), fclose(file);
  // Hydra can miss the early exit of a node's only rank, and the job then hangs. So all end together.
  MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  MPI_Finalize();
  return failed;
}
