// Fills 64 MiB of device memory, and as much managed memory from the side that its argument names.
#include <cstring>

int main(int argc, char **argv) {
  const size_t size = 64 << 20;
  char *on_device, *managed;
  if (cudaMalloc(&on_device, size) || cudaMallocManaged(&managed, size) || cudaMemset(on_device, 1, size)) return 1;
  if (!strcmp(argv[1], "host")) memset(managed, 1, size);
  else if (cudaMemset(managed, 1, size)) return 1;
  return cudaDeviceSynchronize();
}
