/* Sums a device buffer over the ranks: `exchange careless|careful|strict`.
 *
 * The careless program gives MPI the device pointer. The careful one asks first, and otherwise
 * copies through the host. The strict one asks, and stops. */
#include <mpi.h>
/* This needs mpi.h before it. */
#include <mpi-ext.h>

#include "specimen.h"

int main(int argc, char **argv) {
  CUdeviceptr mine, total;
  int value = 21;
  start();
  MPI_Init(&argc, &argv);
  MUST(cuMemAlloc(&mine, sizeof value));
  MUST(cuMemAlloc(&total, sizeof value));
  MUST(cuMemcpyHtoD(mine, &value, sizeof value));
  if (!strcmp(argv[1], "careless") || MPIX_Query_cuda_support()) {
    MPI_Allreduce((void *)mine, (void *)total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MUST(cuMemcpyDtoH(&value, total, sizeof value));
  } else if (!strcmp(argv[1], "strict")) {
    fputs("error: this program needs a CUDA-aware MPI\n", stderr);
    return 1;
  } else {
    MUST(cuMemcpyDtoH(&value, mine, sizeof value));
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  }
  printf("sum %d\n", value);
  MPI_Finalize();
}
