/* Checks how a fault behaves in detail. Under the fault that the argument names, it prints each
 * call's status; the scenario holds that line to the right one. A healthy run sees only zeros. */
#include "specimen.h"

enum { MIB = 1 << 20 };
static char seen[200];
static int failures;
static CUfunction fill;
static CUdeviceptr out;

static void note(int status) {
  sprintf(seen + strlen(seen), " %d", status);
  failures += status != 0;
}

static CUresult work(CUstream stream) { return launch(fill, out, 64, 64, stream); }

/* With 8 MiB free. */
static void memory(void) {
  CUdeviceptr first, second;
  size_t pitch, before, after, total;
  MUST(cuMemGetInfo(&before, &total));
  note(cuMemAlloc(&first, 6 * MIB));
  MUST(cuMemGetInfo(&after, &total));
  note(cuMemAlloc(&second, 4 * MIB));
  note(cuMemAllocAsync(&second, 4 * MIB, NULL));
  note(cuMemAllocPitch(&second, &pitch, 4096, 1024, 4));
  note(cuMemFree(first));
  note(cuMemAlloc(&second, 4 * MIB));
  if (failures) note((before - after) / MIB);
}

/* The error comes late, and stays whatever becomes of the context. */
static void sticky(void) {
  CUcontext other;
  CUdeviceptr more;
  int count;
  note(work(NULL));
  note(cuCtxSynchronize());
  note(cuMemAlloc(&more, 4));
  note(work(NULL));
  note(cuDeviceGetCount(&count));
  note(cuCtxCreate(&other, NULL, 0, 0));
  note(cuDevicePrimaryCtxReset(0));
  note(cuDevicePrimaryCtxRetain(&other, 0));
}

/* With 8 MiB free. */
static void managed(void) {
  CUdeviceptr large, small;
  note(cuMemAlloc(&large, 16 * MIB));
  note(cuMemAllocManaged(&large, 16 * MIB, CU_MEM_ATTACH_GLOBAL));
  note(cuMemAlloc(&small, 6 * MIB));
}

/* A fill waits only if its memory is pinned. */
static void fills(void) {
  void *pinned;
  MUST(cuMemAllocHost(&pinned, 4));
  note(work(NULL));
  note(cuMemsetD8(out, 0, 4));
  note(cuMemsetD8Async((CUdeviceptr)pinned, 0, 4, NULL));
  note(cuMemsetD8((CUdeviceptr)pinned, 0, 4));
}

/* Only what is ordered after the first launch is stuck. */
static void hang(void) {
  CUstream stuck, free, follower;
  CUevent before, after;
  MUST(cuStreamCreate(&stuck, CU_STREAM_NON_BLOCKING));
  MUST(cuStreamCreate(&free, CU_STREAM_NON_BLOCKING));
  MUST(cuStreamCreate(&follower, CU_STREAM_NON_BLOCKING));
  MUST(cuEventCreate(&before, 0));
  MUST(cuEventCreate(&after, 0));
  MUST(cuEventRecord(before, stuck));
  MUST(work(stuck));
  MUST(cuEventRecord(after, stuck));
  MUST(cuStreamWaitEvent(follower, after, 0));
  note(cuEventSynchronize(before));
  note(work(free));
  note(cuStreamSynchronize(free));
  note(cuStreamSynchronize(follower));
  note(cuEventQuery(after));
}

int main(int argc, char **argv) {
  const char *what = argv[argc - 1];
  fill = start();
  MUST(cuMemAlloc(&out, 256));
  if (!strcmp(what, "memory")) memory();
  if (!strcmp(what, "sticky")) sticky();
  if (!strcmp(what, "managed")) managed();
  if (!strcmp(what, "fills")) fills();
  if (!strcmp(what, "launch")) note(work(NULL));
  if (!strcmp(what, "hang")) hang();
  if (failures) fprintf(stderr, "error: statuses%s.\n", seen);
  return failures != 0;
}
