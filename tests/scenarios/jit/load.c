/* `load IMAGE` runs the image's `fill` and prints the sum. It loads the image by its path, and
 * again from memory that ends with the image's last byte. */
#include <sys/mman.h>

#include "image.h"

enum { N = 1000, ROOM = 1 << 20 };

static unsigned long sum_with(CUmodule module) {
  CUfunction fill;
  CUdeviceptr out;
  unsigned values[N];
  unsigned long sum = 0;
  MUST(cuModuleGetFunction(&fill, module, "fill"));
  MUST(cuMemAlloc(&out, sizeof values));
  MUST(launch(fill, out, N, 128, NULL));
  MUST(cuMemcpyDtoH(values, out, sizeof values));
  for (int i = 0; i < N; i++) sum += values[i];
  return sum;
}

int main(int argc, char **argv) {
  size_t size;
  const char *image = read_file(argv[1], &size);
  char *room = mmap(NULL, 2 * ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(room, ROOM, PROT_READ | PROT_WRITE);
  CUmodule from_memory, from_file;
  start();
  MUST(cuModuleLoadData(&from_memory, memcpy(room + ROOM - size, image, size)));
  MUST(cuModuleLoad(&from_file, argv[1]));
  printf("sums %lu %lu\n", sum_with(from_memory), sum_with(from_file));
}
