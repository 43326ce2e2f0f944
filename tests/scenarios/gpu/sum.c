/* Sums 0..N-1 with a GPU's help: `sum careless|careful [ORDINAL]`.
 *
 * The careless program ignores every status. The careful one reports each in the driver's words,
 * steps down to smaller blocks, and gives up on a device that does not answer.
 * `frugal` is careful, and asks first how much memory and how large a block it may have.
 * `host` never uses the GPU, and `idle` opens it but gives it nothing. */
#include <unistd.h>

#include "specimen.h"

enum { N = 1 << 14, ROUNDS = 3 };
static int careful;
static unsigned values[N];

#define TRY(call)                                \
  do {                                           \
    CUresult status_ = (call);                   \
    if (status_ && careful) die(#call, status_); \
  } while (0)

static void wait_for_device(void) {
  CUresult status;
  int patience_ms = atoi(getenv("PATIENCE_MS") ?: "60000");
  for (int ms = 0; (status = cuStreamQuery(NULL)) == CUDA_ERROR_NOT_READY; ms++) {
    if (ms > patience_ms) {
      fputs("error: the GPU is not responding: timed out waiting for a kernel\n", stderr);
      exit(1);
    }
    usleep(1000);
  }
  if (status) die("the kernel", status);
}

static void compute(int frugal) {
  CUmodule module = NULL;
  CUfunction fill = NULL;
  CUdeviceptr out = 0;
  size_t free = -1, total, spare_bytes = 8 << 20;
  int block = 512, most = block;
  TRY(cuModuleLoadData(&module, PTX));
  TRY(cuModuleGetFunction(&fill, module, "fill"));
  if (frugal) {
    TRY(cuMemGetInfo(&free, &total));
    TRY(cuFuncGetAttribute(&most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, fill));
  }
  if (most < block) block = most;
  if (free < spare_bytes + sizeof values) spare_bytes = 0;
  TRY(cuMemAlloc(&out, sizeof values + spare_bytes));

  for (int round = 0; round < ROUNDS; round++) {
    CUresult launched;
    while ((launched = launch(fill, out, N, block, NULL)) == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES &&
           careful && block > 32)
      block /= 2;
    if (launched && careful) die("cuLaunchKernel", launched);
    if (careful) wait_for_device();
  }
  TRY(cuMemcpyDtoH(values, out, sizeof values));
}

int main(int argc, char **argv) {
  int frugal = !strcmp(argv[1], "frugal"), ordinal = argc > 2 ? atoi(argv[2]) : 0;
  int on_host = !strcmp(argv[1], "host") || !strcmp(argv[1], "idle");
  careful = strcmp(argv[1], "careless");
  if (strcmp(argv[1], "host")) {
    CUdevice device = ordinal;
    CUcontext context = NULL;
    TRY(cuInit(0));
    TRY(cuDeviceGet(&device, ordinal));
    TRY(cuDevicePrimaryCtxRetain(&context, device));
    TRY(cuCtxSetCurrent(context));
  }
  if (on_host)
    for (unsigned i = 0; i < N; i++) values[i] = i;
  else
    compute(frugal);

  unsigned long sum = 0;
  for (unsigned i = 0; i < N; i++) sum += values[i];
  printf("sum %lu\n", sum);
}
