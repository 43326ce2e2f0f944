// The rank that cannot write the cache ends the job with MPI_Abort, or as its argument says.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  char path[4096];
  snprintf(path, sizeof path, "%s/cache", getenv("HOME"));
  FILE *cache = fopen(path, "a");
  if (!cache && strcmp(argv[1], "segv")) {
    if (strcmp(argv[1], "silent")) perror(path);
    if (!strcmp(argv[1], "exits")) exit(1);
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  fclose(cache);
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
