// Cases that must hold on any driver, and are safe on a real card.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "fixture.h"

CASE(before_init) {
  int value;
  const char* text;
  EXPECT(3, cuDeviceGetCount(&value));
  OK(cuDriverGetVersion(&value));
  OK(cuGetErrorName(CUDA_ERROR_INVALID_DEVICE, &text));
  OK(strcmp(text, "CUDA_ERROR_INVALID_DEVICE"));
  EXPECT(1, cuGetErrorString((CUresult)9, &text));
  EXPECT(1, cuInit(1));
  OK(cuInit(0));
  CUdeviceptr address;
  EXPECT(201, cuMemAlloc(&address, 4));
  EXPECT(101, cuDeviceGet(&value, 99));
  EXPECT(101, cuDeviceGet(&value, -1));
  EXPECT(1, cuDeviceGetAttribute(&value, (CUdevice_attribute)9999, 0));
  if (fork() == 0) _exit(cuDeviceGetCount(&value));
  wait(&value);
  EXPECT(3, WEXITSTATUS(value));
}

CASE(misuse) {
  Gpu gpu;
  CUdeviceptr address, values = zeros(4);
  int host[8];
  EXPECT(1, cuMemAlloc(&address, 0));
  EXPECT(1, cuMemAlloc(nullptr, 4));
  EXPECT(2, cuMemAlloc(&address, 1ull << 50));
  EXPECT(1, cuMemAllocManaged(&address, 4, 0));
  EXPECT(1, cuMemFree(values + 4));
  EXPECT(1, cuMemcpyDtoH(host, values, 32));
  EXPECT(1, cuMemcpyHtoD(0, host, 4));
  EXPECT(1, cuMemsetD32(values + 1, 0, 1));
  EXPECT(713, cuMemHostUnregister(host));
  EXPECT(1, launch(gpu["empty"], 0, 0));
  EXPECT(1, launch(gpu["empty"], 1025, 0));
  EXPECT(1, launch(gpu["bounded"], 65, 0));
  EXPECT(1, cuLaunchKernel(gpu["add"], 1, 1, 1, 1, 1, 1, 0, 0, nullptr, nullptr));
  EXPECT(400, launch(nullptr, 1, 0));
  EXPECT(720, cuLaunchCooperativeKernel(gpu["empty"], 1 << 20, 1, 1, 32, 1, 1, 0, 0, nullptr));

  auto with_shared = [&] { return cuLaunchKernel(gpu["empty"], 1, 1, 1, 1, 1, 1, 60000, 0, 0, 0); };
  EXPECT(1, with_shared());
  OK(cuFuncSetAttribute(gpu["empty"], CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 60000));
  OK(with_shared());

  OK(cuMemFree(values));
  EXPECT(1, cuMemFree(values));
  OK(cuCtxSynchronize());
}

CASE(bad_images) {
  Gpu gpu;
  CUmodule module;
  CUfunction function;
  EXPECT(500, cuModuleGetFunction(&function, gpu.module, "absent"));
  EXPECT(301, cuModuleLoad(&module, "/no/such/file.ptx"));
  EXPECT(200, cuModuleLoadData(&module, "neither code nor anything else that is known"));
  EXPECT(222, cuModuleLoadData(&module, ".version 99.0\n.target sm_75\n.address_size 64\n"));
  EXPECT(218, cuModuleLoadData(&module, ".version 9.0\n.target sm_121\n.address_size 64\n"));

  char log[256] = "";
  CUjit_option keys[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[] = {log, (void*)sizeof log};
  auto broken = ".version 9.0\n.target sm_75\n.address_size 64\n.entry (((";
  EXPECT(218, cuModuleLoadDataEx(&module, broken, 2, keys, values));
  CHECK(strstr(log, "line 4"));
}

CASE(contexts) {
  OK(cuInit(0));
  CUcontext primary, again, current;
  CUdeviceptr address;
  OK(cuDevicePrimaryCtxRetain(&primary, 0));
  OK(cuCtxSetCurrent(primary));
  {
    Gpu inner;
    OK(cuCtxGetCurrent(&current));
    EXPECT(inner.context, current);
    std::thread([] { EXPECT(201, cuCtxSynchronize()); }).join();
  }
  OK(cuCtxGetCurrent(&current));
  EXPECT(primary, current);

  address = zeros(1);
  OK(cuDevicePrimaryCtxReset(0));
  EXPECT(709, cuMemFree(address));
  OK(cuDevicePrimaryCtxRetain(&again, 0));
  EXPECT(primary, again);
  EXPECT(1, cuMemFree(address));
  OK(cuCtxPopCurrent(&current));
  EXPECT(201, cuCtxPopCurrent(&current));
}

CASE(arguments_and_variables) {
  Gpu gpu;
  struct { CUdeviceptr values; int amount; } packed{zeros(64), 5};
  size_t size = 12;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, 0};
  OK(cuLaunchKernel(gpu["add"], 2, 1, 1, 32, 1, 1, 0, 0, nullptr, extra));
  packed.amount = 0;
  EXPECT(5, peek(packed.values + 63 * 4));

  CUdeviceptr counter;
  OK(launch(gpu["count"], 1, 0));
  OK(cuModuleGetGlobal(&counter, &size, gpu.module, "counter"));
  EXPECT(4, size);
  EXPECT(41, peek(counter));

  OK(launch(gpu["use_heap"], 1, 0, packed.values, size_t(100)));
  EXPECT(1, peek(packed.values));
  OK(launch(gpu["use_heap"], 1, 0, packed.values, size_t(1) << 28));
  EXPECT(0, peek(packed.values));
}

CASE(boxes) {
  Gpu gpu;
  CUdeviceptr device;
  size_t pitch;
  OK(cuMemAllocPitch(&device, &pitch, 5, 4 * 3, 4));
  OK(cuMemsetD2D8(device, pitch, '.', 5, 4 * 3));
  char text[] = "abcdefgh";
  CUDA_MEMCPY3D in{};
  in.srcMemoryType = CU_MEMORYTYPE_HOST, in.srcHost = text, in.srcPitch = 2, in.srcHeight = 2;
  in.dstMemoryType = CU_MEMORYTYPE_DEVICE, in.dstDevice = device, in.dstPitch = pitch;
  in.dstHeight = 4, in.dstXInBytes = 1, in.dstY = 2, in.dstZ = 1;
  in.WidthInBytes = in.Height = in.Depth = 2;
  OK(cuMemcpy3D(&in));

  char back[25] = "";
  CUDA_MEMCPY2D out{};
  out.srcMemoryType = CU_MEMORYTYPE_DEVICE, out.srcDevice = device, out.srcPitch = pitch;
  out.dstMemoryType = CU_MEMORYTYPE_HOST, out.dstHost = back, out.dstPitch = 4;
  out.srcY = 6, out.WidthInBytes = 4, out.Height = 6;
  OK(cuMemcpy2D(&out));
  OK(strcmp(back, ".ab..cd..........ef..gh."));
  in.dstZ = 2;
  EXPECT(1, cuMemcpy3D(&in));
}

CASE(stream_order) {
  Gpu gpu;
  CUdeviceptr value = zeros(1);
  OK(launch(gpu["add"], 1, 0, value, 0));
  OK(cuCtxSynchronize());
  CUstream held = new_stream(0), apart = new_stream(CU_STREAM_NON_BLOCKING);
  CUevent start, end;
  float time;
  OK(cuEventCreate(&start, 0));
  OK(cuEventCreate(&end, 0));
  OK(cuEventQuery(end));
  EXPECT(400, cuEventElapsedTime(&time, start, end));

  OK(cuEventRecord(start, held));
  Gate gate(held);
  int sent = 10;
  OK(cuMemcpyHtoDAsync(value, &sent, 4, held));
  sent = 0;
  OK(cuEventRecord(end, held));
  EXPECT(600, cuStreamQuery(held));
  EXPECT(600, cuEventQuery(end));
  EXPECT(600, cuEventElapsedTime(&time, start, end));
  OK(cuStreamSynchronize(apart));

  OK(launch(gpu["add"], 1, 0, value, 1));  // waits, because `held` is a blocking stream
  OK(cuStreamWaitEvent(apart, end, 0));
  EXPECT(600, cuStreamQuery(0));
  EXPECT(600, cuStreamQuery(apart));
  OK(cuStreamDestroy(held));
  usleep(5000);
  gate.is_open = true;
  EXPECT(11, peek(value));
  OK(cuEventElapsedTime(&time, start, end));
  CHECK(time > 0);
}

CASE(long_queues) {
  Gpu gpu;
  std::vector<std::thread> threads;
  for (int t = 0; t < 3; t++) threads.emplace_back([&] {
    OK(cuCtxSetCurrent(gpu.context));
    CUdeviceptr value = zeros(1);
    CUstream streams[] = {new_stream(0), 0, CU_STREAM_PER_THREAD};
    CUevent done;
    OK(cuEventCreate(&done, CU_EVENT_DISABLE_TIMING));
    for (int i = 0; i < 3000; i++) {
      OK(cuStreamWaitEvent(streams[i % 3], done, 0));
      OK(launch(gpu["add"], 1, streams[i % 3], value, 1));
      OK(cuEventRecord(done, streams[i % 3]));
    }
    EXPECT(3000, peek(value));
  });
  for (auto& thread : threads) thread.join();
}

CASE(host_talks_to_a_running_kernel) {
  Gpu gpu;
  volatile int* box;
  OK(cuMemHostAlloc((void**)&box, 12, CU_MEMHOSTALLOC_DEVICEMAP));
  box[0] = box[1] = box[2] = 0;
  OK(launch(gpu["converse"], 1, 0, box));
  while (!box[0]) usleep(100);
  EXPECT(600, cuStreamQuery(0));
  box[1] = 41;
  OK(cuCtxSynchronize());
  EXPECT(42, box[2]);
}

CASE(registered_pages_stay_pinned) {
  Gpu gpu;
  auto view = (int*)mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  OK(cuMemHostRegister(view, 4096, CU_MEMHOSTREGISTER_DEVICEMAP));
  EXPECT(712, cuMemHostRegister(view, 4096, 0));
  OK(mprotect(view, 4096, PROT_NONE));
  OK(launch(gpu["add"], 1, 0, view, 3));
  OK(cuCtxSynchronize());
  OK(mprotect(view, 4096, PROT_READ));
  EXPECT(3, *view);
  OK(cuMemHostUnregister(view));
}

CASE(pointers_and_pools) {
  Gpu gpu;
  CUdeviceptr managed, pooled, start = 0;
  OK(cuMemAllocManaged(&managed, 100, CU_MEM_ATTACH_GLOBAL));
  unsigned type = 9, is_managed = 9;
  CUpointer_attribute keys[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                CU_POINTER_ATTRIBUTE_RANGE_START_ADDR};
  void* values[] = {&type, &is_managed, &start};
  OK(cuPointerGetAttributes(3, keys, values, managed + 50));
  CHECK(type == CU_MEMORYTYPE_DEVICE && is_managed == 1 && start == managed);
  OK(cuPointerGetAttributes(2, keys, values, (CUdeviceptr)&type));
  CHECK(type == 0 && is_managed == 0);
  EXPECT(1, cuPointerGetAttribute(&type, keys[0], (CUdeviceptr)&type));

  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  properties.maxSize = 64 << 20;
  CUmemoryPool pool;
  cuuint64_t used;
  OK(cuMemPoolCreate(&pool, &properties));
  EXPECT(2, cuMemAllocFromPoolAsync(&pooled, 256 << 20, pool, 0));
  OK(cuMemAllocFromPoolAsync(&pooled, 1 << 20, pool, 0));
  OK(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used));
  EXPECT(1 << 20, used);
  OK(cuMemFreeAsync(pooled, 0));
  OK(cuStreamSynchronize(0));
  OK(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used));
  EXPECT(0, used);
}

CASE(linking) {
  Gpu gpu;
  std::string head = ".version 8.0\n.target sm_75\n.address_size 64\n";
  std::string data = head + ".visible .global .u32 answer = 42;";
  std::string code = head + R"(.extern .global .u32 answer;
    .visible .entry fetch(.param .u64 to) {
      .reg .u64 a; .reg .u32 v;
      ld.param.u64 a, [to]; ld.global.u32 v, [answer]; st.u32 [a], v; ret;
    })";
  CUlinkState link;
  OK(cuLinkCreate(0, 0, 0, &link));
  for (auto* part : {&code, &data})
    OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, part->data(), part->size() + 1, "part", 0, 0, 0));
  void* image;
  size_t size;
  OK(cuLinkComplete(link, &image, &size));
  std::string saved((char*)image, size);
  OK(cuLinkDestroy(link));

  CUlibrary library;
  CUkernel kernel;
  OK(cuLibraryLoadData(&library, saved.data(), 0, 0, 0, 0, 0, 0));
  OK(cuLibraryGetKernel(&kernel, library, "fetch"));
  CUdeviceptr result = zeros(1);
  void* arguments[] = {&result};
  CUlaunchAttribute attributes[2] = {{CU_LAUNCH_ATTRIBUTE_PRIORITY},
                                     {CU_LAUNCH_ATTRIBUTE_COOPERATIVE}};
  attributes[1].value.cooperative = 1;
  CUlaunchConfig config{1 << 20, 1, 1, 1, 1, 1, 0, 0, attributes, 2};
  EXPECT(720, cuLaunchKernelEx(&config, (CUfunction)kernel, arguments, nullptr));
  config.gridDimX = 1;
  OK(cuLaunchKernelEx(&config, (CUfunction)kernel, arguments, nullptr));
  EXPECT(42, peek(result));
  OK(cuLibraryUnload(library));
}

CASE(printing) {
  Gpu gpu;
  printf("host 1\n");
  OK(launch(gpu["greet"], 1, 0));
  OK(cuCtxSynchronize());
  printf("host 3\n");
}

CASE(look_ups) {
  void* function;
  CUdriverProcAddressQueryResult outcome;
  OK(cuGetProcAddress("cuMemAlloc", &function, 13000, 0, &outcome));
  CHECK(function && outcome == CU_GET_PROC_ADDRESS_SUCCESS);
  OK(cuGetProcAddress("cuGraphCreate", &function, 13000, 0, &outcome));
  CHECK(function);
  EXPECT(1, cuGetProcAddress("cuMemAlloc", &function, 99000, 0, &outcome));
  OK(cuGetProcAddress("malloc", &function, 13000, 0, &outcome));
  CHECK(!function && outcome == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
}
