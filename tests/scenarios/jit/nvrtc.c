/* `nvrtc SOURCE OUTPUT OPTION...` compiles to a cubin, or with -dlto to intermediate code. */
#include <nvrtc.h>

#include "image.h"

#define TRY(call)                                                                    \
  do {                                                                               \
    nvrtcResult status = (call);                                                     \
    if (status) fprintf(stderr, #call ": %s\n", nvrtcGetErrorString(status)), exit(1); \
  } while (0)

int main(int argc, char **argv) {
  int intermediate = !strcmp(argv[argc - 1], "-dlto");
  size_t size;
  nvrtcProgram program;
  TRY(nvrtcCreateProgram(&program, read_file(argv[1], &size), "fill.cu", 0, NULL, NULL));
  TRY(nvrtcCompileProgram(program, argc - 3, (const char **)argv + 3));
  TRY((intermediate ? nvrtcGetLTOIRSize : nvrtcGetCUBINSize)(program, &size));
  char *output = malloc(size);
  TRY((intermediate ? nvrtcGetLTOIR : nvrtcGetCUBIN)(program, output));
  write_file(argv[2], output, size);
}
