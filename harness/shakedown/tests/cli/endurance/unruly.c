// unruly HABIT N ENDING: indulges a habit N times (0 is without end), before and after it writes a
// cache in the home. If it cannot write that, it ends as ENDING says.
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *habit;
static char cache[4096], block[1 << 16];
static FILE *report;
static pthread_barrier_t all_started;

static int is(const char *name) { return strcmp(habit, name) == 0; }

static void *gather(void *unused) {
  pthread_barrier_wait(&all_started);
  return unused;
}

// Tells the test of a process that must not outlive the run.
static void enlist(pid_t pid) { fprintf(fopen(getenv("PIDS"), "a"), "%d\n", pid); }

static void indulge(long i) {
  char name[256];
  if (is("lines")) printf("step %ld\n", i);
  if (is("errors")) fprintf(report, "step %ld %0900d\n", i, 0);
  if (is("one-line")) fwrite(memset(block, '.', sizeof block), 1, sizeof block, report);
  if (is("binary")) {
    for (size_t at = 0; at < sizeof block; at++) block[at] = random();
    fwrite(block, 1, sizeof block, stdout);
    fwrite(block, 1, sizeof block, report);
  }
  if (is("closes")) close(0), close(1);
  if (is("closes-all")) close(0), close(1), close(2);
  if (is("reads") && getchar() != EOF) abort();
  if (is("deaf")) signal(SIGTERM, SIG_IGN), signal(SIGINT, SIG_IGN), enlist(getpid());
  if (is("daemons")) {
    fflush(NULL);
    pid_t daemon = fork();
    if (!daemon) setsid(), signal(SIGTERM, SIG_IGN), pause();
    enlist(daemon);
  }
  if (is("threads")) pthread_create(&(pthread_t){0}, NULL, gather, NULL);
  if (is("processes") && !vfork()) _exit(i % 2);
  if (is("processes")) wait(NULL);
  if (is("hits")) close(creat(cache, 0600));
  if (is("files")) sprintf(name, "%0200ld", i), close(creat(name, 0600));
  if (is("deep")) {
    // The tree grows at its top, and each level is locked as it goes down.
    sprintf(name, "new/%0100d", 0);
    if (mkdir("new", 0700) || (i && (rename("top", name) || chmod(name, i % 2 ? 0 : 0500)))) abort();
    if (rename("new", "top")) abort();
  }
}

static void spree(long times) {
  if (is("threads")) pthread_barrier_init(&all_started, NULL, times + 1);
  for (long i = 0; i < times || !times; i++) indulge(i);
  if (is("threads")) gather(NULL);
  fflush(NULL);
}

int main(int argc, char **argv) {
  if (argc != 4) return 2;
  habit = argv[1];
  long times = atol(argv[2]);
  snprintf(cache, sizeof cache, "%s/cache", getenv("HOME"));
  report = getenv("LOG") ? fopen(getenv("LOG"), "w") : stderr;
  setvbuf(report, NULL, _IOFBF, sizeof block);

  spree(times);
  int error = fopen(cache, "w") ? 0 : errno;
  if (!error) return 0;
  if (!strcmp(argv[3], "carries-on")) return puts("warning: no cache") < 0;
  if (!strcmp(argv[3], "crashes")) abort();
  if (!strcmp(argv[3], "never-stops")) spree(0);
  if (!strcmp(argv[3], "buries-it")) spree(times);
  if (strcmp(argv[3], "silent")) fprintf(report, "cannot write the cache: %s\n", strerror(error));
  if (!strcmp(argv[3], "buries-it")) spree(times);
  fflush(NULL);
  while (!strcmp(argv[3], "waits")) pause();
  return 1;
}
