// Fills a vector on the GPU that its argument names. With CARELESS=1 it drops its checks.
#include <cstdio>
#include <cstdlib>

static void check(cudaError_t status, const char *action) {
  if (status == cudaSuccess || getenv("CARELESS")) return;
  fprintf(stderr, "error: cannot %s: %s\n", action, cudaGetErrorString(status));
  exit(1);
}

__global__ void square(int *x) { x[threadIdx.x] = threadIdx.x * threadIdx.x; }

int main(int argc, char **argv) {
  const int n = 256;
  int *x = nullptr, last = 0;
  check(cudaSetDevice(argc > 1 ? atoi(argv[1]) : 0), "choose the GPU");
  check(cudaMalloc(&x, n * sizeof *x), "allocate on the GPU");
  square<<<1, n>>>(x);
  check(cudaGetLastError(), "launch the kernel");
  check(cudaMemcpy(&last, x + n - 1, sizeof last, cudaMemcpyDeviceToHost), "run the kernel");
  printf("last square: %d\n", last);
}
