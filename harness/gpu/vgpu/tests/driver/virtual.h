// Cases for the virtual GPU alone: they make kernels fail, or rest on its configuration.
#include <dlfcn.h>
#include <sys/resource.h>

#include <csignal>
#include <fstream>

#include "fixture.h"

CASE(overrun_is_sticky) {
  Gpu bystander, gpu;
  CUdeviceptr values = zeros(30), address;
  OK(launch(gpu["add"], 31, 0, values, 1));
  OK(launch(gpu["greet"], 1, 0));
  EXPECT(700, cuCtxSynchronize());
  EXPECT(700, cuMemAlloc(&address, 4));
  EXPECT(700, cuStreamQuery(0));
  OK(cuCtxPushCurrent(bystander.context));
  EXPECT(700, cuMemAlloc(&address, 4));
  CUcontext fresh;
  EXPECT(700, cuDevicePrimaryCtxRetain(&fresh, 0));
}

CASE(log_callback) {
  CUlogsCallbackHandle handle = nullptr;
  EXPECT(1, cuLogsRegisterCallback(nullptr, nullptr, &handle));
  OK(cuLogsRegisterCallback([](void *, CUlogLevel, char *, size_t) {}, nullptr, &handle));
  OK(cuLogsUnregisterCallback(handle));
}

CASE(endless_file) {
  Gpu gpu;
  CUmodule module;
  EXPECT(200, cuModuleLoad(&module, "/dev/zero"));
}

CASE(use_after_free) {
  Gpu gpu;
  CUdeviceptr values = zeros(8);
  OK(cuMemFree(values));
  zeros(8);
  OK(launch(gpu["add"], 1, 0, values, 1));
  EXPECT(700, cuCtxSynchronize());
}

CASE(pageable_pointer) {
  Gpu gpu;
  int value = 0;
  OK(launch(gpu["add"], 1, 0, &value, 1));
  EXPECT(700, cuMemcpyDtoH(&value, zeros(1), 4));
}

CASE(assertion) {
  Gpu gpu;
  CUresult told = CUDA_SUCCESS;
  OK(launch(gpu["insist"], 1, 0, 2));
  auto tell = [](CUstream, CUresult status, void* told) {
    EXPECT(800, cuCtxSynchronize());
    *(CUresult*)told = status;
  };
  OK(cuStreamAddCallback(0, tell, &told, 0));
  EXPECT(710, cuCtxSynchronize());
  EXPECT(710, told);
}

CASE(host_touches_device_memory) {
  Gpu gpu;
  signal(SIGSEGV, [](int) { _exit(failures != 0); });
  *(volatile int*)zeros(1) = 1;
  CHECK(!"the store went through");
}

CASE(stale_handles) {
  Gpu gpu;
  CUstream stream = new_stream(0);
  CUfunction function = gpu["empty"];
  OK(cuStreamDestroy(stream));
  EXPECT(400, launch(function, 1, stream));
  OK(cuModuleUnload(gpu.module));
  EXPECT(400, launch(function, 1, 0));
}

CASE(two_devices) {
  Gpu first(0);
  CUdeviceptr value = zeros(1);
  OK(cuCtxSynchronize());
  CUlibrary library;
  CUkernel count;
  CUdeviceptr own, common;
  OK(cuLibraryLoadFromFile(&library, kernels_path, 0, 0, 0, 0, 0, 0));
  OK(cuLibraryGetKernel(&count, library, "count"));
  OK(launch((CUfunction)count, 1, 0));
  OK(cuCtxSynchronize());

  Gpu second(1);
  OK(launch((CUfunction)count, 1, 0));
  OK(cuLibraryGetGlobal(&own, nullptr, library, "counter"));
  OK(cuLibraryGetManaged(&common, nullptr, library, "shared_counter"));
  EXPECT(41, peek(own));
  EXPECT(9, *(int*)common);

  OK(cuCtxEnablePeerAccess(first.context, 0));
  EXPECT(704, cuCtxEnablePeerAccess(first.context, 0));
  OK(launch(second["add"], 1, 0, value, 4));
  EXPECT(4, peek(value));
  OK(cuCtxDisablePeerAccess(first.context));
  OK(launch(second["add"], 1, 0, value, 4));
  EXPECT(700, cuCtxSynchronize());
}

CASE(describe) {
  if (CUresult status = cuInit(0)) return (void)printf("error %d\n", status);
  int count, major;
  OK(cuDeviceGetCount(&count));
  for (int device = 0; device < count; device++) {
    char bus[16];
    size_t bytes;
    OK(cuDeviceGetPCIBusId(bus, sizeof bus, device));
    OK(cuDeviceTotalMem(&bytes, device));
    OK(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    printf("%s %zu %d\n", bus, bytes, major);
  }
}

static long own_status(const std::string& field) {
  std::ifstream status("/proc/self/status");
  std::string word;
  long value = -1;
  while (status >> word)
    if (word == field) status >> value;
  return value;
}

CASE(costs_the_host_nothing) {
  long data = own_status("VmData:"), resident = own_status("RssAnon:");
  Gpu gpu;
  size_t before, after, total;
  OK(cuMemGetInfo(&before, &total));
  CUdeviceptr values = zeros(16 << 20);
  int one = 1;
  void* arguments[] = {&values, &one};
  OK(cuLaunchKernel(gpu["add"], 4096, 1, 1, 256, 1, 1, 0, new_stream(0), arguments, nullptr));
  EXPECT(1, peek(values));
  CHECK(own_status("VmData:") - data < 2048);
  CHECK(own_status("RssAnon:") - resident < 2048 + 64 * std::thread::hardware_concurrency());
  OK(cuMemGetInfo(&after, &total));
  EXPECT(64 << 20, before - after);
  OK(cuMemFree(values));
  CHECK(own_status("RssShmem:") < 32 << 10);
}

CASE(little_address_space) {
  rlimit limit{1 << 30, 1 << 30};
  OK(setrlimit(RLIMIT_AS, &limit));
  CUcontext context;
  CUdeviceptr address;
  OK(cuInit(0));
  OK(cuCtxCreate(&context, nullptr, 0, 0));
  EXPECT(2, cuMemAlloc(&address, 4));
}

CASE(destroyed_streams_give_their_threads_back) {
  Gpu gpu;
  for (int round = 0; round < 200; round++) {
    CUstream stream = new_stream(0);
    for (int i = 0; i < 4; i++) OK(launch(gpu["empty"], 1, stream));
    OK(cuStreamDestroy(stream));
    OK(cuCtxSynchronize());
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  CHECK(own_status("Threads:") < 100);
}

CASE(the_version_picks_the_signature) {
  void* function;
  CUdriverProcAddressQueryResult outcome;
  auto create = [&](int version) {
    OK(cuGetProcAddress("cuCtxCreate", &function, version, 0, &outcome));
    return function;
  };
  CHECK(!create(1000) && outcome == CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
  CHECK(create(11030) == dlsym(RTLD_DEFAULT, "cuCtxCreate_v2"));
  CHECK(create(11040) == dlsym(RTLD_DEFAULT, "cuCtxCreate_v3"));
  CHECK(create(13000) == dlsym(RTLD_DEFAULT, "cuCtxCreate_v4"));
  OK(cuGetProcAddress("cuCtxCreate_v2", &function, 13000, 0, &outcome));
  CHECK(!function && outcome == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
}

static CUfunction staged_add(const Gpu& gpu, CUdeviceptr values, int by) {
  CUfunction add = gpu["add"];
  OK(cuParamSetv(add, sizeof values, &by, sizeof by));
  OK(cuParamSetv(add, 0, &values, sizeof values));
  OK(cuParamSetSize(add, sizeof values + sizeof by));
  return add;
}

CASE(a_staged_launch_uses_what_was_set) {
  Gpu gpu;
  CUdeviceptr values = zeros(4);
  CUfunction add = staged_add(gpu, values, 5);
  OK(cuLaunchGrid(add, 3, 1));
  OK(cuLaunchGridAsync(add, 1, 1, new_stream(0)));
  EXPECT(10, peek(values));
  EXPECT(5, peek(values + 8));
  EXPECT(0, peek(values + 12));
  EXPECT(1, cuParamSetv(add, -1, &values, 4));
  EXPECT(1, cuParamSetv(add, 1 << 20, &values, 4));
  EXPECT(1, cuLaunchGrid(add, -1, 1));
  OK(cuFuncSetSharedSize(add, 1 << 20));
  EXPECT(1, cuLaunchGrid(add, 1, 1));
}

CASE(a_staged_launch_has_the_block_shape_that_was_set) {
  Gpu gpu;
  CUdeviceptr values = zeros(9);
  CUfunction add = staged_add(gpu, values, 5);
  OK(cuFuncSetBlockShape(add, 4, 1, 1));
  EXPECT(1, cuFuncSetBlockShape(add, 4, 0, 1));
  OK(cuLaunchGrid(add, 2, 1));
  EXPECT(5, peek(values + 7 * 4));
  EXPECT(0, peek(values + 8 * 4));
}

CASE(a_staged_launch_takes_integers_and_floats) {
  Gpu gpu;
  CUdeviceptr values = zeros(2);
  CUfunction add = staged_add(gpu, values, 5);
  OK(cuParamSeti(add, sizeof values, 7));
  OK(cuLaunch(add));
  EXPECT(7, peek(values));
  OK(cuParamSetf(add, sizeof values, 1.0f));
  OK(cuLaunch(add));
  EXPECT(0x3f800007, peek(values));
  EXPECT(0, peek(values + 4));
}

CASE(large_allocations_begin_at_a_page) {
  Gpu gpu;
  for (size_t size : {4096, 5000, 1 << 20, (1 << 20) + 1}) {
    zeros(1);
    CUdeviceptr large;
    OK(cuMemAlloc(&large, size));
    EXPECT(0, large % 4096);
  }
}

CASE(ptx_of_a_later_toolkit_of_the_same_major_version_loads) {
  Gpu gpu;
  CUmodule module;
  OK(cuModuleLoadData(&module, ".version 9.5\n.target sm_75\n.address_size 64\n"));
}

CASE(missing_call) {
  Gpu gpu;
  EXPECT(801, cuDeviceGraphMemTrim(0));
  EXPECT(801, cuDeviceGraphMemTrim(0));
  OK(cuCtxSynchronize());
}
