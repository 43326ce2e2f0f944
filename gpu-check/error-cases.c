/* Prints a driver's answer to each of many mistakes, so that two drivers can be compared.
 *
 * None harms a card: no kernel faults, no managed memory is made, and the allocations that
 * fail are far too large to be tried. */
#include "../tests/scenarios/gpu/specimen.h"

#include <setjmp.h>
#include <signal.h>

/* A driver may crash on a mistake. That is its answer, and must not cost the other cases. */
static sigjmp_buf crashed;
static void skip_the_case(int signal) { siglongjmp(crashed, signal); }

#define CASE(call)                                                                                 \
  do {                                                                                             \
    signal(SIGSEGV, skip_the_case);                                                                \
    if (sigsetjmp(crashed, 1)) printf("%s\t%d\n", #call, -SIGSEGV);                                \
    else printf("%s\t%d\n", #call, (int)(call));                                                   \
  } while (0)

static int number;
static size_t size, pitch;
static char text[256];
static void *host;
static CUdevice device;
static CUcontext context;
static CUdeviceptr address;
static CUmodule module;
static CUfunction function;
static CUstream stream;
static CUevent event;
static const size_t PETABYTE = 1ull << 50;

static void before_init(void) {
  const char *name;
  CASE(cuDriverGetVersion(&number));
  CASE(cuDriverGetVersion(NULL));
  CASE(cuDeviceGetCount(&number));
  CASE(cuCtxGetCurrent(&context));
  CASE(cuMemAlloc(&address, 1));
  CASE(cuGetErrorName(CUDA_ERROR_INVALID_DEVICE, &name));
  CASE(cuGetErrorName(12345, &name));
  CASE(cuGetErrorString(12345, &name));
  CASE(cuInit(1));
  CASE(cuInit(0));
}

static void without_context(void) {
  CASE(cuDeviceGet(&device, -1));
  CASE(cuDeviceGet(&device, 99));
  CASE(cuDeviceGet(NULL, 0));
  CASE(cuDeviceGetCount(NULL));
  CASE(cuDeviceGetName(text, sizeof text, 99));
  CASE(cuDeviceTotalMem(&size, 99));
  CASE(cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 99));
  CASE(cuDeviceGetAttribute(&number, 9999, 0));
  CASE(cuDevicePrimaryCtxRetain(&context, 99));
  CASE(cuDevicePrimaryCtxRelease(0));
  CASE(cuCtxCreate(&context, NULL, 0, 99));
  CASE(cuCtxGetDevice(&device));
  CASE(cuCtxPopCurrent(&context));
  CASE(cuCtxSynchronize());
  CASE(cuCtxDestroy(NULL));
  CASE(cuMemAlloc(&address, 2));
  CASE(cuMemAllocHost(&host, 2));
  CASE(cuMemGetInfo(&size, &size));
  CASE(cuModuleLoadData(&module, PTX));
  CASE(cuStreamCreate(&stream, 0));
  CASE(cuStreamSynchronize(NULL));
  CASE(cuEventCreate(&event, 0));
}

static void look_ups(void) {
  CUdriverProcAddressQueryResult found;
  CASE(cuGetProcAddress("cuNothing", &host, 12000, 0, &found));
  CASE(found);
  CASE(cuGetProcAddress("cuLaunchKernelEx", &host, 10000, 0, &found));
  CASE(found + 0);
  CASE(cuGetProcAddress("cuMemAlloc_v2", &host, 12000, 0, &found));
  CASE(host != NULL);
  CASE(cuGetProcAddress("cuInit", &host, 99000, 0, &found));
  CASE(cuGetProcAddress("cuInit", &host, 12000, 64, &found));
}

static void memory(void) {
  static _Alignas(4096) char page[4096];
  CUdeviceptr block, base;
  MUST(cuMemAlloc(&block, 256));
  CASE(cuMemAlloc(&address, 0));
  CASE(cuMemAlloc(NULL, 1));
  CASE(cuMemAlloc(&address, PETABYTE));
  CASE(cuMemAllocAsync(&address, 0, NULL));
  CASE(cuMemAllocPitch(&address, &pitch, 100, 10, 3));
  CASE(cuMemAllocPitch(&address, &pitch, 100, 10, 4));
  CASE(pitch);
  CASE(cuMemAllocHost(&host, 0));
  CASE(cuMemFree(0));
  CASE(cuMemFree(block + 4));
  CASE(cuMemFreeHost(page));
  CASE(cuMemcpyHtoD(block, page, 257));
  CASE(cuMemcpyHtoD(0, page, 4));
  CASE(cuMemcpyHtoD(0, page, 0));
  CASE(cuMemcpyDtoH(page, block + 255, 2));
  CASE(cuMemcpyDtoH(NULL, block, 4));
  CASE(cuMemsetD8(block, 0, 257));
  CASE(cuMemsetD32(block + 1, 0, 1));
  CASE(cuMemGetAddressRange(&base, &size, (CUdeviceptr)page));
  CASE(cuPointerGetAttribute(&number, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (CUdeviceptr)page));
  CASE(cuMemHostGetDevicePointer(&address, page, 0));
  CASE(cuMemHostUnregister(page));
  CASE(cuMemHostRegister(page, sizeof page, CU_MEMHOSTREGISTER_DEVICEMAP));
  CASE(cuMemHostRegister(page, sizeof page, 0));
  CASE(cuStreamAttachMemAsync(NULL, block, 0, CU_MEM_ATTACH_HOST));
  CASE(cuMemHostUnregister(page + 8));
  CASE(cuMemFree(block));
  CASE(cuMemFree(block + 0));
}

static void modules(void) {
  static const char EMPTY[] = ".version 8.0\n.target sm_75\n.address_size 64\n";
  static const char FUTURE[] = ".version 99.0\n.target sm_75\n.address_size 64\n";
  static const char NEWER_GPU[] = ".version 8.7\n.target sm_120\n.address_size 64\n";
  static const char BROKEN[] = ".version 8.0\n.target sm_75\n.address_size 64\n.entry k() { mov }";
  CASE(cuModuleLoad(&module, "/no/such/file"));
  CASE(cuModuleLoadData(&module, NULL));
  CASE(cuModuleLoadData(&module, "neither PTX nor a binary"));
  CASE(cuModuleLoadData(&module, FUTURE));
  CASE(cuModuleLoadData(&module, NEWER_GPU));
  CASE(cuModuleLoadData(&module, BROKEN));
  CASE(cuModuleLoadData(&module, EMPTY));
  CASE(cuModuleGetFunction(&function, module, "absent"));
  CASE(cuModuleGetGlobal(&address, &size, module, "absent"));
  CASE(cuModuleUnload(NULL));
}

static void launches(CUfunction fill) {
  unsigned none = 0;
  void *arguments[] = {&address, &none};
#define LAUNCH(grid_x, grid_y, block_x, block_z, shared) \
  cuLaunchKernel(fill, grid_x, grid_y, 1, block_x, 1, block_z, shared, NULL, arguments, NULL)
  CASE(LAUNCH(1, 1, 1024, 1, 0));
  CASE(LAUNCH(0, 1, 1, 1, 0));
  CASE(LAUNCH(1, 65536, 1, 1, 0));
  CASE(LAUNCH(1, 1, 0, 1, 0));
  CASE(LAUNCH(1, 1, 1025, 1, 0));
  CASE(LAUNCH(1, 1, 1, 65, 0));
  CASE(LAUNCH(1, 1, 64, 32, 0));
  CASE(LAUNCH(1, 1, 1, 1, 49153));
  CASE(cuLaunchKernel(fill, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
  CASE(cuLaunchKernel(NULL, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL));
  CASE(cuLaunchCooperativeKernel(fill, 1000000, 1, 1, 1024, 1, 1, 0, NULL, arguments));
  CASE(cuFuncSetAttribute(fill, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1 << 20));
  CASE(cuFuncGetAttribute(&number, 9999, fill));
  CASE(cuStreamSynchronize(CU_STREAM_LEGACY));
}

static void streams_and_events(void) {
  CUevent untimed;
  float elapsed;
  MUST(cuEventCreate(&event, 0));
  MUST(cuEventCreate(&untimed, CU_EVENT_DISABLE_TIMING));
  CASE(cuStreamCreate(&stream, 64));
  CASE(cuStreamDestroy(NULL));
  CASE(cuEventCreate(&event, 64));
  CASE(cuEventQuery(event));
  CASE(cuEventSynchronize(event));
  CASE(cuEventElapsedTime(&elapsed, event, event));
  CASE(cuEventRecord(untimed, NULL));
  CASE(cuEventSynchronize(untimed));
  CASE(cuEventElapsedTime(&elapsed, untimed, untimed));
  CASE(cuEventRecord(NULL, NULL));
  CASE(cuEventDestroy(NULL));
}

static void after_reset(void) {
  CASE(cuDevicePrimaryCtxReset(0));
  CASE(cuMemAlloc(&address, 3));
}

int main(void) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  before_init();
  without_context();
  look_ups();
  CUfunction fill = start();
  memory();
  modules();
  launches(fill);
  streams_and_events();
  after_reset();
}
