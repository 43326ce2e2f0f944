// Rank 1 ends as the argument says, while the others wait for it.
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void crash(volatile int *cell) { *cell = 1; }

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1 && !strcmp(argv[1], "crash")) crash((int *)16);
  if (rank == 1 && !strcmp(argv[1], "kill-launcher")) {
    system("cat /proc/$PPID/maps >maps");
    kill(getppid(), SIGKILL), pause();
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}
