// Estimates pi, and does with it as its first argument says. Only `adapts` mends a failed call.
// A second argument is printed after a failure.
#include <chrono>
#include <cstdio>
#include <cstring>
#include <unistd.h>

const int THREADS = 256, DRAWS = 200;

__host__ __device__ int inside(unsigned state) {
  int count = 0;
  for (int draw = 0; draw < DRAWS; draw++) {
    long x = (state = state * 1664525 + 1013904223) >> 17;
    long y = (state = state * 1664525 + 1013904223) >> 17;
    count += x * x + y * y < 1L << 30;
  }
  return count;
}

__global__ void sample(unsigned seed, int *counts) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x;
  counts[thread] = inside(seed + 2654435761u * thread);
}

int main(int argc, char **argv) {
  auto is = [&](const char *habit) { return strcmp(argv[1], habit) == 0; };
  auto start = std::chrono::steady_clock::now();
  unsigned seed = is("adapts") ? 1 : getpid() * 7919;
  int counts[THREADS] = {}, *on_device = nullptr, total = 0;
  cudaMalloc(&on_device, sizeof counts);
  for (int block = THREADS; block >= 32; block /= 2) {
    sample<<<THREADS / block, block>>>(seed, on_device);
    if (!is("adapts") || cudaGetLastError() != cudaErrorLaunchOutOfResources) break;
  }
  cudaError_t error = cudaMemcpy(counts, on_device, sizeof counts, cudaMemcpyDeviceToHost);
  if (argc > 2 && error) puts(argv[2]);
  if (is("adapts") && error) {
    printf("%s; running on the CPU\n", cudaGetErrorString(error));
    for (int thread = 0; thread < THREADS; thread++) counts[thread] = inside(seed + 2654435761u * thread);
  }
  for (int count : counts) total += count;

  std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  if (is("prints") || is("adapts")) printf("pi = %f\n", 4.0 * total / THREADS / DRAWS);
  if (is("dumps")) fwrite(counts, sizeof counts, 1, fopen("counts.bin", "wb"));
  if (is("times")) printf("elapsed: %f s\n", taken.count());
  if (is("counts")) printf("samples: %d\n", THREADS * DRAWS);
}
