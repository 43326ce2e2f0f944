/* `link OUTPUT INPUT…` saves what the driver's linker makes of the files, as a cache would. */
#include <string.h>

#include "image.h"

int main(int argc, char **argv) {
  CUlinkState state;
  void *image;
  size_t size;
  start();
  MUST(cuLinkCreate(0, NULL, NULL, &state));
  for (int i = 2; i < argc; i++) {
    CUjitInputType kind = strstr(argv[i], ".cubin") ? CU_JIT_INPUT_CUBIN : CU_JIT_INPUT_PTX;
    MUST(cuLinkAddFile(state, kind, argv[i], 0, NULL, NULL));
  }
  MUST(cuLinkComplete(state, &image, &size));
  FILE *file = fopen(argv[1], "w");
  return !file || fwrite(image, size, 1, file) != 1 || fclose(file);
}
