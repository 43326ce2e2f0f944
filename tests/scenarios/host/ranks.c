// Sums cells, one for each rank, over three steps. Each step ends in a checkpoint.
#include "specimen.h"
#include <mpi.h>

static int rank, ranks;

static void save(char **argv, int step) {
  char name[32], draft[32];
  sprintf(name, "rank%d.step", rank), sprintf(draft, "rank%d.new", rank);
  FILE *file = fopen(IS("careless") ? name : draft, "w");
  if (!file) {
    fprintf(stderr, "error: cannot write %s: %s\n", name, strerror(errno));
    IS("finalizes") ? MPI_Finalize() : MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
  }
  if (rank == 1) printf("saving step %d\n", step);
  fprintf(file, "%d\n", step), fclose(file);
  if (!IS("careless")) rename(draft, name);
}

static int restore(void) {
  char name[32];
  int own = 0, common;
  sprintf(name, "rank%d.step", rank);
  FILE *file = fopen(name, "r");
  if (file && fscanf(file, "%d", &own) != 1) FAIL("%s is damaged", name);
  MPI_Allreduce(&own, &common, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  return common;
}

// It sleeps as it waits, so that a test of a hang does not keep every core busy.
static int total(int own) {
  int sum, done;
  MPI_Request request;
  MPI_Iallreduce(&own, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
  while (MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done) usleep(2000);
  return sum;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int cells = argc > 2 ? atoi(argv[2]) : ranks, sum = 0;
  if (ranks != cells && IS("careful")) FAIL("%d cells need as many ranks, but there are %d", cells, ranks);

  for (int step = restore() + 1; step <= 3; step++) {
    int own = 0;
    for (int cell = rank; cell < cells; cell += IS("adapts") ? ranks : cells) own += step * (cell + 1);
    save(argv, step);
    sum = total(own);
  }
  if (rank == 0) printf("sum %d\n", sum);
  MPI_Finalize();
}
