// The ranks add up a number in each of three steps. A careful one waits with a deadline.
#include "specimen.h"
#include <mpi.h>

int main(int argc, char **argv) {
  int rank, sum, done;
  MPI_Request request;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int step = 1; step <= 3; step++) {
    if (rank == 0) printf("step %d\n", step), fflush(stdout);
    MPI_Iallreduce(&step, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    for (int waits = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done; waits++) {
      if (waits == 1000 && IS("careful")) FAIL("the other ranks did not answer in step %d", step);
      if (waits == 1000 && IS("vague")) FAIL("step %d failed", step);
      usleep(2000);
    }
  }
  MPI_Finalize();
}
