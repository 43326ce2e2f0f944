// Usage: cases CASE…. All but the failures, `devices` and `missing` are safe on a real card.
#include <cooperative_groups.h>

#include <cstring>
#include <thread>

#include "../../../vgpu/tests/driver/check.h"

__device__ int total = 1;
__constant__ int weights[4] = {1, 2, 3, 4};
__managed__ int visits = 10;

struct Mixed {
  char small;
  double large;
};

__global__ void weigh(Mixed by) {
  atomicAdd(&total, weights[threadIdx.x] * by.small * int(by.large));
}
__global__ void visit() { visits++; }
__global__ void store(int* to, int value) { *to = value; }

__global__ void reverse(int* values) {
  __shared__ int own[32];
  auto grid = cooperative_groups::this_grid();
  own[threadIdx.x] = values[grid.thread_rank()];
  grid.sync();
  values[grid.size() - 1 - grid.thread_rank()] = own[threadIdx.x];
}

CASE(variables) {
  int replaced = 10, result;
  size_t size;
  OK(cudaMemcpyToSymbol(weights, &replaced, 4, 12));
  weigh<<<1, 4>>>({2, 3.0});
  OK(cudaMemcpyFromSymbol(&result, total, 4));
  EXPECT(1 + 16 * 6, result);
  OK(cudaGetSymbolSize(&size, weights));
  EXPECT(16, size);
  EXPECT(cudaErrorInvalidValue, cudaMemcpyToSymbol(weights, &replaced, 4, 16));
  EXPECT(cudaErrorInvalidSymbol, cudaMemcpyToSymbol(result, &replaced, 4));

  OK(cudaDeviceReset());
  OK(cudaMemcpyFromSymbol(&result, total, 4));
  EXPECT(1, result);
}

CASE(managed) {
  visits += 5;
  visit<<<1, 1>>>();
  OK(cudaDeviceSynchronize());
  EXPECT(16, visits);
  int copy;
  OK(cudaMemcpyFromSymbol(&copy, visits, 4));
  EXPECT(16, copy);

  int* value;
  OK(cudaMallocManaged(&value, 4));
  store<<<1, 1>>>(value, 3);
  OK(cudaStreamSynchronize(0));
  EXPECT(3, *value);
  cudaPointerAttributes about;
  OK(cudaPointerGetAttributes(&about, value));
  CHECK(about.type == cudaMemoryTypeManaged && about.hostPointer == value);
  OK(cudaPointerGetAttributes(&about, &copy));
  EXPECT(cudaMemoryTypeUnregistered, about.type);
}

CASE(last_error) {
  visit<<<1, 2048>>>();
  EXPECT(cudaErrorInvalidConfiguration, cudaPeekAtLastError());
  std::thread([] { OK(cudaGetLastError()); }).join();
  OK(cudaDeviceSynchronize());
  EXPECT(cudaErrorInvalidConfiguration, cudaGetLastError());
  OK(cudaGetLastError());
  EXPECT(cudaErrorInvalidDevice, cudaSetDevice(99));
  EXPECT(cudaErrorInvalidMemcpyDirection, cudaMemcpy(&failures, &failures, 4, (cudaMemcpyKind)7));
  void* nothing = &nothing;
  OK(cudaMalloc(&nothing, 0));
  EXPECT(0, nothing);
  EXPECT(cudaErrorMemoryAllocation, cudaMalloc(&nothing, 1ull << 50));
}

CASE(boxes) {
  cudaPitchedPtr device;
  OK(cudaMalloc3D(&device, {3, 2, 2}));
  OK(cudaMemset3D(device, '.', {3, 2, 2}));
  char text[] = "abcd", back[13] = "";
  cudaMemcpy3DParms in{};
  in.srcPtr = {text, 2, 2, 1}, in.dstPtr = device, in.dstPos = {1, 1, 0};
  in.extent = {2, 1, 2}, in.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3DAsync(&in));
  OK(cudaMemcpy2D(back, 3, device.ptr, device.pitch, 3, 4, cudaMemcpyDefault));
  OK(strcmp(back, "....ab....cd"));
  EXPECT(cudaErrorInvalidPitchValue,
         cudaMemcpy2D(back, 2, device.ptr, device.pitch, 3, 4, cudaMemcpyDefault));
}

CASE(streams) {
  cudaStream_t stream;
  int *device, *pinned;
  OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  OK(cudaMallocHost(&pinned, 4));
  OK(cudaMallocAsync(&device, 4, stream));
  cudaLaunchConfig_t config{dim3(1), dim3(1), 0, stream};
  OK(cudaLaunchKernelEx(&config, store, device, 20));
  OK(cudaMemcpyAsync(pinned, device, 4, cudaMemcpyDeviceToHost, stream));
  OK(cudaLaunchHostFunc(stream, [](void* value) { ++*(int*)value; }, pinned));
  OK(cudaFreeAsync(device, stream));
  OK(cudaStreamSynchronize(stream));
  EXPECT(21, *pinned);
}

CASE(cooperation) {
  cudaFuncAttributes about;
  OK(cudaFuncGetAttributes(&about, reverse));
  EXPECT(1024, about.maxThreadsPerBlock);
  EXPECT(48 << 10, about.maxDynamicSharedSizeBytes + about.sharedSizeBytes);
  int grid, block, *values;
  OK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, reverse, 0, 32));
  CHECK(grid >= 4 && block == 32);
  OK(cudaMallocHost(&values, 128 * 4));
  for (int i = 0; i < 128; i++) values[i] = i;
  void* arguments[] = {&values};
  OK(cudaLaunchCooperativeKernel(reverse, 4, 32, arguments));
  OK(cudaDeviceSynchronize());
  for (int i = 0; i < 128; i++) EXPECT(127 - i, values[i]);
}

CASE(null_stream) {
  unsigned long long here, there;
  OK(cudaStreamGetId(0, &here));
  std::thread([&] { OK(cudaStreamGetId(0, &there)); }).join();
  printf(here == there ? "shared\n" : "own\n");
}

CASE(start) {
  int count = -1;
  cudaError_t status = cudaGetDeviceCount(&count);
  printf("%s %d\n", cudaGetErrorName(status), count);
}

CASE(failure) {
  int* value;
  store<<<1, 1>>>(nullptr, 1);
  OK(cudaGetLastError());
  EXPECT(cudaErrorIllegalAddress, cudaDeviceSynchronize());
  EXPECT(cudaErrorIllegalAddress, cudaMalloc(&value, 4));
  OK(cudaDeviceReset());
  EXPECT(cudaErrorIllegalAddress, cudaMalloc(&value, 4));
  EXPECT(cudaErrorIllegalAddress, cudaSetDevice(1));
}

CASE(blocking_failure) {
  store<<<1, 1>>>(nullptr, 1);
  EXPECT(cudaErrorIllegalAddress, cudaGetLastError());
}

CASE(devices) {
  int *first, *second, device, result;
  OK(cudaMalloc(&first, 4));
  OK(cudaSetDevice(1));
  std::thread([&] { OK(cudaGetDevice(&device)); }).join();
  EXPECT(0, device);
  OK(cudaMalloc(&second, 4));
  store<<<1, 1>>>(second, 8);
  OK(cudaMemcpyPeer(first, 0, second, 1, 4));
  OK(cudaMemcpy(&result, first, 4, cudaMemcpyDeviceToHost));
  EXPECT(8, result);
}

template <class Result> __global__ void fetch(cudaTextureObject_t texture, Result* to) {
  to[threadIdx.x] = tex1Dfetch<Result>(texture, int(threadIdx.x) - 1);
}

// Fetches from one texel before the start to one past the end, in a texture of two.
template <class Result, class Texel>
Result* fetch_around(Texel first, Texel second, cudaTextureReadMode mode = cudaReadModeElementType,
                     cudaChannelFormatDesc format = cudaCreateChannelDesc<Texel>()) {
  Texel texels[] = {first, second, second};
  cudaResourceDesc resource = {cudaResourceTypeLinear}, kept;
  auto& linear = resource.res.linear;
  OK(cudaMalloc(&linear.devPtr, sizeof texels));
  OK(cudaMemcpy(linear.devPtr, texels, sizeof texels, cudaMemcpyDefault));
  linear.desc = format;
  linear.sizeInBytes = 2 * sizeof first;
  cudaTextureDesc sampling = {};
  sampling.readMode = mode;
  cudaTextureObject_t texture;
  OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  OK(cudaGetTextureObjectResourceDesc(&kept, texture));
  OK(memcmp(&kept.res.linear.desc, &format, sizeof format));
  EXPECT(linear.sizeInBytes, kept.res.linear.sizeInBytes);

  Result *results, zero = {};
  OK(cudaMallocManaged(&results, 4 * sizeof zero));
  memset(results, 1, 4 * sizeof zero);
  fetch<<<1, 4>>>(texture, results);
  OK(cudaDeviceSynchronize());
  OK(cudaDestroyTextureObject(texture));
  OK(memcmp(&results[0], &zero, sizeof zero) || memcmp(&results[3], &zero, sizeof zero));
  return results + 1;
}

CASE(textures) {
  EXPECT(-70000, fetch_around<int>(5, -70000)[1]);
  CHECK(fetch_around<float>(1.5f, 2.f)[0] == 1.5f);
  float4 four = fetch_around<float4>(float4{}, float4{1, 2, 3, 4})[1];
  CHECK(four.x == 1 && four.y == 2 && four.z == 3 && four.w == 4);
  short2 two = fetch_around<short2>(short2{}, short2{-3, 300})[1];
  CHECK(two.x == -3 && two.y == 300);
  EXPECT(200, fetch_around<uchar4>(uchar4{}, uchar4{1, 2, 3, 200})[1].w);

  auto normalised = cudaReadModeNormalizedFloat;
  CHECK((fetch_around<float, unsigned char>(0, 255, normalised)[1] == 1));
  float* ends = fetch_around<float, short>(-32768, 32767, normalised);
  CHECK(ends[0] == -1 && ends[1] == 1);
  auto half = cudaCreateChannelDescHalf();
  CHECK((fetch_around<float, short>(0, 0x3e00, cudaReadModeElementType, half)[1] == 1.5f));
}

CASE(missing) {
  EXPECT(cudaErrorNotSupported, cudaDeviceGraphMemTrim(0));
  EXPECT(cudaErrorNotSupported, cudaGetLastError());
}

int main(int, char** arguments) { return run_cases(arguments + 1); }
