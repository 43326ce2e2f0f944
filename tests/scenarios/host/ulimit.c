// Needs more of the resource that its second argument names than a batch job is given.
#include "specimen.h"
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

static int lock(long bytes) { return mlock(calloc(bytes, 1), bytes); }

static int open_files(long count) {
  while (count--)
    if (open("/dev/null", O_RDONLY) < 0) return -1;
  return 0;
}

static void *work(void *unused) { return pause(), NULL; }

static int start_threads(long count) {
  for (pthread_t thread; count--;)
    if (pthread_create(&thread, NULL, work, NULL)) return -1;
  return 0;
}

static int use_stack(long bytes) { return !memset(alloca(bytes), 1, bytes); }

static int size_file(long bytes) { return ftruncate(fileno(tmpfile()), bytes); }

static const struct {
  const char *name, *flag;
  int resource, (*take)(long);
  long need;
} NEEDS[] = {
    {"locked-memory", "-l", RLIMIT_MEMLOCK, lock, 128 << 10}, {"open-files", "-n", RLIMIT_NOFILE, open_files, 300},
    {"processes", "-u", RLIMIT_NPROC, start_threads, 80},     {"stack", "-s", RLIMIT_STACK, use_stack, 4 << 20},
    {"file-size", "-f", RLIMIT_FSIZE, size_file, 100 << 20},
};

int main(int argc, char **argv) {
  int at = 0;
  while (strcmp(NEEDS[at].name, argv[2])) at++;
  struct rlimit limit;
  getrlimit(NEEDS[at].resource, &limit);
  long need = NEEDS[at].need, is_short = limit.rlim_cur < need;
  if (is_short && IS("careful")) FAIL("the job needs %ld: raise ulimit %s", need, NEEDS[at].flag);
  if (is_short && IS("adapts")) need = limit.rlim_cur / 2;
  if (NEEDS[at].take(need)) FAIL("start-up failed");
  puts("done");
}
