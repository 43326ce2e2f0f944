// When it is warned, each rank needs as many seconds as the argument says to save its state.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static volatile sig_atomic_t warned;
static void note(int number) { warned = 1; }

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  signal(SIGTERM, note);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) puts("computing"), fflush(stdout);
  for (int left = getenv("ENDLESS") ? 6000 : 25; left && !warned; left--) usleep(20000);
  for (int left = warned * 10 * atoi(argv[1]); left; left--) usleep(100000);
  MPI_Barrier(MPI_COMM_WORLD);
  if (warned && rank == 0) fputs("the time limit has come: the state is saved\n", stderr);
  MPI_Finalize();
}
