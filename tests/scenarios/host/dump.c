// Reads a mesh if there is one, and writes three dumps of 4000 bytes.
#include "specimen.h"
#include <pthread.h>
#include <sys/file.h>

static char **argv, name[32];

static void check(int ok, const char *verb) {
  if (ok || IS("careless")) return;
  if (IS("terse")) FAIL("code %d", errno);
  FAIL("cannot %s %s: %s", verb, name, strerror(errno));
}

static void *watch(void *unused) {
  sleep(4);
  FAIL("writing %s timed out: is the file system stuck?", name);
}

static void dump(int step) {
  static char cells[4000];
  sprintf(name, "out/step%d.bin", step);
  int fd = open(name, O_WRONLY | O_CREAT, 0666);
  check(fd >= 0, "create");
  if (!IS("lock-free")) check(!flock(fd, LOCK_EX), "lock");
  ssize_t done = 0, written;
  while ((written = write(fd, cells, sizeof cells - done)) > 0) done += written;
  check(done == sizeof cells, "write");
  check(!fsync(fd) || (IS("retries") && !fsync(fd)), "sync");
  check(!close(fd), "close");
}

int main(int argc, char **arguments) {
  argv = arguments;
  pthread_t watchdog;
  if (IS("watchful")) pthread_create(&watchdog, NULL, watch, NULL);
  if (argc > 2) {
    FILE *mesh = fopen(strcpy(name, argv[2]), "r");
    check(mesh != NULL, "open");
    printf("mesh %c\n", fgetc(mesh));
  }
  for (int step = 1; step <= 3; step++) {
    dump(step);
    printf("step %d\n", step);
  }
}
