// A runtime-API program that checks every call. `early` reads managed memory too soon.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#ifdef VARIABLE
__managed__ int variable[1024];
#endif

static void must(cudaError_t status) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "error: %s (%d)\n", cudaGetErrorString(status), status);
  exit(1);
}

__global__ void fill(int *out) { out[threadIdx.x] = threadIdx.x; }

int main(int, char **argv) {
  int *data;
  must(cudaSetDevice(atoi(argv[1])));
  bool managed = strcmp(argv[2], "plain");
#ifdef VARIABLE
  data = variable;
#else
  must(managed ? cudaMallocManaged(&data, 4096) : cudaMalloc(&data, 4096));
#endif
  fill<<<1, 512>>>(data);
  must(cudaGetLastError());
  if (!strcmp(argv[2], "early") && *(volatile int *)data < 0) return 2;
  int last;
  must(cudaMemcpy(&last, data + 511, sizeof last, cudaMemcpyDefault));
  printf("last %d\n", managed ? data[511] : last);
}
