/* Reads, writes and runs images of `fill.cu`. */
#include "../gpu/specimen.h"

/* The file's bytes, with a zero after them. */
static inline char *read_file(const char *path, size_t *size) {
  static char bytes[1 << 20];
  FILE *file = fopen(path, "rb");
  if (!file) perror(path), exit(1);
  *size = fread(bytes, 1, sizeof bytes - 1, file);
  bytes[*size] = 0;
  fclose(file);
  return bytes;
}

static inline void write_file(const char *path, const char *bytes, size_t size) {
  FILE *file = fopen(path, "wb");
  if (!file || fwrite(bytes, 1, size, file) != size || fclose(file)) perror(path), exit(1);
}
