// Squares numbers on the GPU and writes them out. With the argument `buggy` it has ten planted
// bugs, each on a line that says BUG; without, it is their mended twin.
#include <cuda.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COUNT = 64 };
static int buggy;

static void gpu(CUresult status) {
  const char *name;
  if (status == CUDA_SUCCESS) return;
  cuGetErrorName(status, &name);
  fprintf(stderr, "error: %s\n", name);
  exit(1);
}

static long file(long result) {
  if (result >= 0) return result;
  fprintf(stderr, "error: %s\n", strerror(errno));
  exit(1);
}

static void gpu_ignored(CUresult status) { gpu(buggy ? CUDA_SUCCESS : status); }
static long file_ignored(long result) { return buggy ? result : file(result); }

static void gpu_by_number(CUresult status) {
  if (buggy && status) exit(fprintf(stderr, "error %d\n", status) > 0);
  gpu(status);
}

static void gpu_asserted(CUresult status) {
  if (buggy && status) abort();
  gpu(status);
}

static void file_in_silence(long result) {
  if (buggy && result < 0) exit(1);
  file(result);
}

static const char SQUARE[] =
    ".version 7.0\n.target sm_75\n.address_size 64\n"
    ".visible .entry square(.param .u64 data) {\n"
    "  .reg .b32 %r<3>; .reg .b64 %d<3>;\n"
    "  ld.param.u64 %d0, [data]; mov.u32 %r0, %tid.x; mad.wide.u32 %d1, %r0, 4, %d0;\n"
    "  ld.global.u32 %r1, [%d1]; mul.lo.u32 %r2, %r1, %r1; st.global.u32 [%d1], %r2; ret;\n"
    "}\n"
    ".visible .entry idle() { ret; }\n";

int main(int argc, char **argv) {
  buggy = argc > 1 && strcmp(argv[1], "buggy") == 0;
  char seed[8] = {0};
  int input = file(open("seed.txt", O_RDONLY));
  file_ignored(read(input, seed, sizeof seed - 1)); // BUG

  CUcontext context;
  CUmodule module;
  CUfunction square, idle;
  CUdeviceptr data;
  int *numbers = NULL;
  gpu_by_number(cuInit(0)); // BUG
  gpu(cuDevicePrimaryCtxRetain(&context, 0));
  gpu(cuCtxSetCurrent(context));
  gpu_asserted(cuModuleLoadData(&module, SQUARE)); // BUG
  gpu(cuModuleGetFunction(&square, module, "square"));
  gpu(cuModuleGetFunction(&idle, module, "idle"));
  gpu(cuMemAlloc(&data, COUNT * sizeof *numbers));
  gpu_ignored(cuMemAllocHost((void **)&numbers, COUNT * sizeof *numbers)); // BUG
  for (int i = 0; i < COUNT; i++) numbers[i] = atoi(seed) + i;
  gpu(cuMemcpyHtoD(data, numbers, COUNT * sizeof *numbers));
  for (int turn = argc > 2 ? atoi(argv[2]) : 100; turn > 0; turn--) {
    gpu(cuLaunchKernel(idle, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
  }
  gpu_ignored(cuLaunchKernel(square, 1, 1, 1, COUNT, 1, 1, 0, NULL, (void *[]){&data}, NULL)); // BUG
  gpu_ignored(cuMemcpyDtoH(numbers, data, COUNT * sizeof *numbers)); // BUG

  file_in_silence(mkdir("out", 0777)); // BUG
  int output = file(open("out/draft", O_WRONLY | O_CREAT, 0666));
  file(flock(output, LOCK_EX));
  file_ignored(write(output, numbers, COUNT * sizeof *numbers)); // BUG
  file_ignored(close(output)); // BUG
  file_ignored(rename("out/draft", "out/squares")); // BUG
  printf("last %d\n", numbers[COUNT - 1]);
}
