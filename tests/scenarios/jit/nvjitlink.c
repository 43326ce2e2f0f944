/* `nvjitlink LIBRARY PATTERN OUTPUT OPTION FIRST SECOND` links two files into a cubin. It opens the
 * library by its path, as wheels do, and makes each function's name from the pattern. */
#include <dlfcn.h>

#include "image.h"

enum { ANY_INPUT = 10 };

#define CALL(name, ...)                                                     \
  do {                                                                      \
    char symbol[99];                                                        \
    snprintf(symbol, sizeof symbol, argv[2], #name);                        \
    int status = ((int (*)())dlsym(library, symbol))(__VA_ARGS__);          \
    if (status) fprintf(stderr, "%s gave %d\n", symbol, status), exit(1);   \
  } while (0)

int main(int argc, char **argv) {
  void *library = dlopen(argv[1], RTLD_NOW), *link;
  if (!library) return fprintf(stderr, "error: %s\n", dlerror()), 1;
  if (dlsym(library, "nvrtcGetCUBIN")) return fputs("it has another library's function\n", stderr), 1;
  const char *options[] = {"-arch=sm_86", argv[4]};
  size_t size;
  const char *first = read_file(argv[5], &size);
  CALL(Create, &link, 2, options);
  CALL(AddData, link, ANY_INPUT, first, size, "first");
  CALL(AddFile, link, ANY_INPUT, argv[6]);
  CALL(Complete, link);
  CALL(GetLinkedCubinSize, link, &size);
  char *cubin = malloc(size);
  CALL(GetLinkedCubin, link, cubin);
  CALL(Destroy, &link);
  write_file(argv[3], cubin, size);
}
