// Makes the calls of read-only-mount.tsv, which the test puts in, and prints each result.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <unistd.h>

static void report(long result) { puts(result == -1 ? strerrorname_np(errno) : "ok"); }

static int bindun(const char *path) {
  struct sockaddr_un address = {AF_UNIX};
  strcpy(address.sun_path, path);
  return bind(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&address, sizeof address);
}

static void read_only_flag(void) {
  struct statvfs mount;
  printf("%d\n", !statvfs("ro", &mount) && mount.f_flag & ST_RDONLY);
}

int main(void) {
  int fd, d = open("ro/d", O_RDONLY);
  // CALLS
}
