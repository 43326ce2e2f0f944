/* Names the first device and its driver. */
#include "../tests/scenarios/gpu/specimen.h"

int main(void) {
  char name[256];
  int version, count;
  MUST(cuInit(0));
  MUST(cuDeviceGetName(name, sizeof name, 0));
  MUST(cuDeviceGetCount(&count));
  MUST(cuDriverGetVersion(&version));
  printf("%d x %s, with a driver for CUDA %d.%d\n", count, name, version / 1000, version % 1000 / 10);
}
