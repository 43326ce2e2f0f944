// Each rank writes a file of its own. If it cannot, rank 0 crashes and any other says why.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int rank, ranks;
  char name[32];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  sprintf(name, "rank%d.txt", rank);
  FILE *file = fopen(name, "w");
  // Hydra can miss a plain exit of a node's only rank, and the job then hangs.
  if (!file && rank > 0) perror(name), MPI_Abort(MPI_COMM_WORLD, 1), exit(1);
  fprintf(file, "%d of %d\n", rank, ranks), fclose(file);
  MPI_Finalize();
}
