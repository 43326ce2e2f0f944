// Is built without PTX. It is `careful`, goes on `regardless` of errors, or `steps-down` to a
// smaller allocation and then prints another number.
#include <cstdio>
#include <cstdlib>
#include <string>

__device__ int table[3] = {7, 8, 9};
__constant__ int factor;
__managed__ int launches = 5;

template <int offset> __global__ void fill(int *out) {
  *out = table[1] * factor + offset;
  launches++;
  if (!*out) printf("a kernel has its own strings\n");
}

int main(int, char **argv) {
  std::string habit = argv[1];
  auto check = [&](cudaError_t error) {
    if (error && habit != "regardless") fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error)), exit(1);
  };
  int *out, value = 41, copy[3] = {};
  cudaError_t error = cudaMalloc(&out, 64 << 20);
  if (error && habit == "steps-down") error = cudaMalloc(&out, 4), value = 0, cudaGetLastError();
  check(error);
  check(cudaMemcpy(out, &value, 4, cudaMemcpyHostToDevice));
  check(cudaMemcpyToSymbol(factor, &value, 4));
  fill<1><<<64, 128>>>(out);
  check(cudaGetLastError());
  check(cudaMemcpy(&value, out, 4, cudaMemcpyDeviceToHost));
  check(cudaMemcpyFromSymbol(copy, table, sizeof copy));
  printf("value %d, table %d %d %d\n", value, copy[0], copy[1], copy[2]);
  if (habit != "careful") return 0;
  cudaFuncAttributes attributes;
  check(cudaFuncGetAttributes(&attributes, fill<1>));
  printf("launches %d, target %d\n", launches, attributes.ptxVersion);
}
