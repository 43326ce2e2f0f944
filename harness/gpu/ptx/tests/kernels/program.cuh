// A program here is kernels, and a `run` that launches them and checks them against the host.
//
// nvcc builds it whole, for any CUDA driver. For the executor's own tests, nvcc gives only the PTX,
// and a C++ compiler turns the rest into a library that launches through two callbacks.
#pragma once

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned u32;
typedef unsigned long long u64;
typedef long long i64;

struct Shape {
  u32 grid[3], block[3], shared, cooperative;
};

inline Shape line(u32 blocks, u32 threads, u32 shared = 0) {
  return {{blocks, 1, 1}, {threads, 1, 1}, shared, 0};
}

static void run();
static int checks, failures;

#define CHECK(condition, ...)                      \
  do {                                             \
    ++checks;                                      \
    if (!(condition) && failures++ < 40) {         \
      printf("%s:%d: ", __FILE__, __LINE__);       \
      printf(__VA_ARGS__);                         \
      printf("\n");                                \
    }                                              \
  } while (0)

static int finish() {
  run();
  printf("%d of %d checks failed\n", failures, checks);
  fflush(stdout);
  return failures != 0 || checks == 0;
}

#ifdef __CUDACC__

#define BOTH __host__ __device__
#define KERNEL extern "C" __global__ void
#define LAUNCH(kernel, ...) launch(#kernel, (void *)kernel, __VA_ARGS__)

static void succeed(cudaError_t status, const char *what) {
  if (status != cudaSuccess) {
    printf("%s: %s\n", what, cudaGetErrorString(status));
    exit(1);
  }
}

// Zeroed memory that both sides can use.
template <class T> T *allocate(size_t count) {
  T *memory;
  succeed(cudaMallocManaged(&memory, count * sizeof(T)), "cudaMallocManaged");
  return (T *)memset((void *)memory, 0, count * sizeof(T));
}

template <class... T> void launch(const char *name, void *kernel, Shape shape, T... arguments) {
  void *pointers[] = {&arguments..., nullptr};
  dim3 grid(shape.grid[0], shape.grid[1], shape.grid[2]);
  dim3 block(shape.block[0], shape.block[1], shape.block[2]);
  succeed(shape.cooperative ? cudaLaunchCooperativeKernel(kernel, grid, block, pointers, shape.shared)
                            : cudaLaunchKernel(kernel, grid, block, pointers, shape.shared),
          name);
  succeed(cudaDeviceSynchronize(), name);
}

int main() { return finish(); }

#else

#define BOTH
#define __noinline__ __attribute__((noinline))
#define LAUNCH(kernel, ...) launch(#kernel, __VA_ARGS__)

struct Executor {
  void *context;
  void *(*allocate)(void *context, size_t bytes);
  bool (*launch)(void *context, const char *kernel, const Shape *shape, const char *parameters, size_t size);
};

static Executor executor;

template <class T> T *allocate(size_t count) {
  return (T *)executor.allocate(executor.context, count * sizeof(T));
}

template <class... T> void launch(const char *name, Shape shape, T... arguments) {
  char bytes[4096];
  size_t size = 0;
  ((size = (size + alignof(T) - 1) / alignof(T) * alignof(T), memcpy(bytes + size, &arguments, sizeof(T)),
    size += sizeof(T)),
   ...);
  CHECK(executor.launch(executor.context, name, &shape, bytes, size), "%s trapped", name);
}

extern "C" int run_with(const Executor *callbacks) {
  executor = *callbacks;
  checks = failures = 0;
  return finish();
}

#endif
