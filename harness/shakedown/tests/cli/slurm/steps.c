// Each step, rank 0 prints a line and then all ranks append to a file. The argument says what a
// rank does if it cannot.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void give_up(const char *habit) {
  if (!strcmp(habit, "crash")) *(volatile int *)0 = 1;
  if (strcmp(habit, "silent")) perror("cannot write steps.txt");
  if (!strcmp(habit, "abort")) MPI_Abort(MPI_COMM_WORLD, 3);
  if (!strcmp(habit, "wait")) pause();
  exit(1);
}

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int step = 0; step < 3; step++) {
    if (rank == 0) printf("step %d\n", step), fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    FILE *file = fopen("steps.txt", "a");
    if (!file) give_up(argv[1]);
    fclose(file);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  MPI_Finalize();
}
