// Fills 8 MiB of shared memory, as a data loader or a collective does.
#include "specimen.h"
#include <sys/mman.h>

int main(int argc, char **argv) {
  const size_t size = 8 << 20;
  int fd = shm_open("/segment", O_RDWR | O_CREAT, 0600), flags = MAP_SHARED;
  shm_unlink("/segment");
  if (fd < 0 || ftruncate(fd, size)) FAIL("cannot make a segment: %m");
  if (IS("careful") && (errno = posix_fallocate(fd, 0, size))) FAIL("cannot reserve 8 MiB in /dev/shm: %m");
  if (IS("adapts") && posix_fallocate(fd, 0, size)) flags |= MAP_ANONYMOUS;
  char *segment = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);
  memset(segment, 1, IS("sparse") ? 4096 : size);
  puts("reduced");
}
