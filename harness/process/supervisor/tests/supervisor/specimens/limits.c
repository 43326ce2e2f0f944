// Runs into the limit that its argument names, and prints each result.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define KIB 1024L

static void report(long result) {
  if (result < 0) dprintf(1, "%s\n", strerrorname_np(errno));
  else dprintf(1, "%ld\n", result);
}

// Reads the limit in both ways, tries to raise it, and lowers it for good in a child.
static void ask(int resource) {
  struct rlimit old, other;
  syscall(SYS_getrlimit, resource, &old), prlimit(getpid(), resource, NULL, &other);
  dprintf(1, "%lu/%lu %lu/%lu\n", old.rlim_cur, old.rlim_max, other.rlim_cur, other.rlim_max);
  report(setrlimit(resource, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY}));
  report(setrlimit(resource, &(struct rlimit){old.rlim_max + 1, old.rlim_max}));
  if (fork()) return (void)wait(NULL);
  report(syscall(SYS_setrlimit, resource, &(struct rlimit){old.rlim_max / 4, old.rlim_max / 2}));
  report(prlimit(0, resource, &old, NULL));
  getrlimit(resource, &other), dprintf(1, "%lu/%lu\n", other.rlim_cur, other.rlim_max);
  _exit(0);
}

static long map(long size, int flags) {
  return mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0) == MAP_FAILED ? -1 : 0;
}

static void lock_memory(void) {
  static _Alignas(4096) char block[128 * KIB];
  report(mlock(block, 48 * KIB)), report(mlock(block, 64 * KIB)), report(mlock(block + 1, 64 * KIB));
  report(map(4 * KIB, MAP_LOCKED)), munlock(block, 64 * KIB), report(map(4 * KIB, MAP_LOCKED));
  report(mlockall(MCL_CURRENT)), report(mlockall(MCL_FUTURE)), report(map(64 * KIB, 0));
  munlockall(), report(map(64 * KIB, 0));
}

static void open_files(void) {
  int last = 0, ends[2];
  for (int fd; (fd = open("/dev/null", O_RDONLY)) >= 0;) last = fd;
  report(-1), report(last), report(pipe(ends)), report(socket(AF_UNIX, SOCK_STREAM, 0)), report(fcntl(1, F_DUPFD, 0));
}

static void *wait_for_ever(void *unused) {
  for (;;) pause();
}

static void start_tasks(void) {
  pthread_t thread;
  long count = 0;
  while (count < 100 && !(errno = pthread_create(&thread, NULL, wait_for_ever, NULL))) count++;
  report(-1), report(count);
  pid_t child = fork();
  if (!child) _exit(0);
  report(child);
}

static void use_stack(long size) { memset(alloca(size), 1, size), report(size); }

static void write_file(void) {
  static char data[3 * KIB];
  int fd = open("file", O_WRONLY | O_CREAT | O_TRUNC, 0666);
  signal(SIGXFSZ, SIG_IGN);
  for (int i = 0; i < 3; i++) report(write(fd, data, sizeof data));
  report(ftruncate(fd, 8 * KIB)), report(fallocate(fd, 0, 0, 8 * KIB));
  signal(SIGXFSZ, SIG_DFL), write(fd, data, 1);
}

int main(int argc, char **argv) {
#define ON(name) if (!strcmp(argv[1], name))
  ON("memlock") ask(RLIMIT_MEMLOCK), lock_memory();
  ON("nofile") ask(RLIMIT_NOFILE), open_files();
  ON("nproc") ask(RLIMIT_NPROC), start_tasks();
  ON("stack") ask(RLIMIT_STACK), use_stack(512 * KIB), use_stack(2048 * KIB);
  ON("fsize") ask(RLIMIT_FSIZE), write_file();
}
