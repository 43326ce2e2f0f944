// Tries each way to execute what is in the folder `m`, and prints each result.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRY(call) dprintf(1, "%s: %s\n", #call, (long)(call) == -1 ? strerrorname_np(errno) : "ok")

static int run(char *path, char *argument) {
  pid_t child;
  if ((errno = posix_spawn(&child, path, NULL, NULL, (char *[]){path, argument, NULL}, environ))) return -1;
  return wait(NULL);
}

int main(void) {
  int fd = open("m/true", O_RDONLY);
  char *data = mmap(0, 4096, PROT_READ, MAP_PRIVATE, fd, 0);
  struct statvfs mount;
  TRY(run("m/true", NULL));
  TRY(run("m/script", NULL));
  TRY(run("m/absent", NULL));
  TRY(run("m/link-out", NULL));
  TRY(run("link-in", NULL));
  TRY(run("./interpreted", NULL));
  TRY(run("/bin/sh", "m/script"));
  TRY(mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0));
  TRY(mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  TRY(mprotect(data, 4096, PROT_READ | PROT_EXEC));
  TRY(mprotect(data, 4096, PROT_READ | PROT_WRITE));
  TRY(access("m/true", X_OK));
  TRY(access("m/true", R_OK));
  TRY(access("m", X_OK));
  dprintf(1, "%s\n", dlopen("m/library", RTLD_NOW) ? "loaded" : dlerror());
  dprintf(1, "%d\n", !statvfs("m", &mount) && mount.f_flag & ST_NOEXEC);
  unlink("m/true");
  TRY(mprotect(data, 4096, PROT_EXEC));
  TRY(fexecve(fd, (char *[]){"true", NULL}, environ));
}
