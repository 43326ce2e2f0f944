/* Launches a kernel, does what the argument names, and then reads managed memory. */
#include "specimen.h"

enum { N = 5000 };
static const char *action;
static int is(const char *name) { return !strcmp(action, name); }
static void show(void *data) { printf("callback read %d\n", ((volatile int *)data)[N - 1]); }

static CUdeviceptr allocate(unsigned flags) {
  CUdeviceptr address;
  MUST(cuMemAllocManaged(&address, N * sizeof(int), flags));
  return address;
}

/* The stand-in must pass for managed memory. */
static void describe(CUdeviceptr data) {
  unsigned managed = 0, type = 0, read_mostly = 0;
  CUdeviceptr base;
  size_t size;
  CUmemLocation host = {CU_MEM_LOCATION_TYPE_HOST, 0};
  MUST(cuPointerGetAttribute(&managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, data + 8));
  MUST(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, data));
  MUST(cuMemGetAddressRange(&base, &size, data + 8));
  MUST(cuMemAdvise(data, size, CU_MEM_ADVISE_SET_READ_MOSTLY, host));
  MUST(cuMemRangeGetAttribute(&read_mostly, 4, CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, data, size));
  if (!managed || type != CU_MEMORYTYPE_DEVICE || base != data || size != N * 4 || !read_mostly)
    abort();
  MUST(cuCtxSynchronize());
}

/* No copy may trap, and the host's view must agree with what they did. */
static void copy_while_busy(CUdeviceptr data, CUdeviceptr other, CUstream stream) {
  int five = 5, last = 0;
  CUDA_MEMCPY2D rows = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED, .srcDevice = other,
                        .dstMemoryType = CU_MEMORYTYPE_HOST,    .dstHost = &last,
                        .WidthInBytes = 4, .Height = 1, .srcPitch = 4, .dstPitch = 4};
  MUST(cuMemsetD32Async(other, 9, N, stream));
  MUST(cuMemcpyHtoDAsync(other + 4, &five, 4, stream));
  MUST(cuMemcpyAsync(other, data + 4 * (N - 1), 4, stream));
  MUST(cuMemcpy2DAsync(&rows, stream));
  MUST(cuStreamSynchronize(stream));
  int *seen = (int *)other;
  if (last != N - 1 || seen[0] != N - 1 || seen[1] != 5 || seen[2] != 9) abort();
}

int main(int argc, char **argv) {
  action = argv[argc - 1];
  CUfunction fill = start();
  CUstream stream, second;
  CUevent event;
  CUdeviceptr plain, data = allocate(CU_MEM_ATTACH_GLOBAL);
  CUdeviceptr other = allocate(is("attach-host") ? CU_MEM_ATTACH_HOST : CU_MEM_ATTACH_GLOBAL);
  CUdeviceptr to_read = data;
  int value;
  MUST(cuMemAlloc(&plain, N * sizeof(int)));
  MUST(cuStreamCreate(&stream, is("copy-beside") ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT));
  MUST(cuStreamCreate(&second, CU_STREAM_DEFAULT));
  MUST(cuEventCreate(&event, 0));
  if (is("attach-idle-stream") || is("attach-busy-stream")) {
    CUstream owner = is("attach-idle-stream") ? second : stream;
    MUST(cuStreamAttachMemAsync(owner, other, 0, CU_MEM_ATTACH_SINGLE));
    MUST(cuCtxSynchronize());
  }
  if (is("prefetch"))
    MUST(cuMemPrefetchAsync(data, 4, (CUmemLocation){CU_MEM_LOCATION_TYPE_DEVICE, 0}, 0, stream));

  MUST(launch(fill, data, N, 128, stream));
  MUST(cuEventRecord(event, stream));

  if (is("unused-allocation") || !strncmp(action, "attach", 6)) to_read = other;
  if (is("new-allocation")) to_read = allocate(CU_MEM_ATTACH_GLOBAL);
  if (is("other-stream-busy") || is("later-work"))
    MUST(launch(fill, plain, N, 128, is("later-work") ? stream : second));
  if (is("context-sync") || is("prefetch")) MUST(cuCtxSynchronize());
  if (is("stream-sync") || is("other-stream-busy")) MUST(cuStreamSynchronize(stream));
  if (is("event-sync") || is("later-work")) MUST(cuEventSynchronize(event));
  if (is("copy") || is("copy-beside")) MUST(cuMemcpyDtoH(&value, plain, sizeof value));
  if (is("device-copy")) MUST(cuMemcpyDtoD(plain, plain + 4, 4));
  if (is("copies-while-busy")) copy_while_busy(data, other, stream);
  if (is("attributes")) describe(data);
  if (is("query"))
    while (cuStreamQuery(stream) == CUDA_ERROR_NOT_READY) continue;
  if (is("wait-event")) {
    MUST(cuStreamWaitEvent(second, event, 0));
    MUST(cuStreamSynchronize(second));
  }
  if (is("callback")) {
    MUST(cuLaunchHostFunc(stream, show, (void *)data));
    MUST(launch(fill, plain, N, 128, stream));
    MUST(cuCtxSynchronize());
  }
  if (is("ask-first") || is("ask-and-refuse")) {
    MUST(cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 0));
    if (!value && is("ask-and-refuse")) {
      fputs("error: this device has no concurrent managed access\n", stderr);
      return 1;
    }
    if (!value) MUST(cuCtxSynchronize());
  }

  value = *(volatile int *)to_read;

  MUST(cuCtxSynchronize());
  printf("last %d\n", ((int *)data)[N - 1]);
  MUST(cuMemFree(data));
  return ((int *)other)[N - 1] > 9;
}
