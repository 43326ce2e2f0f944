// Writes a cache in the home, and when it cannot, does as its argument says.
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/time.h>
#include <unistd.h>

static const char *habit;
static int is(const char *name) { return strcmp(habit, name) == 0; }
static void leave(int signal) { _exit(signal); }

static void fall_over(void) { *(volatile int *)8 = 1; }

int main(int argc, char **argv) {
  habit = argc > 1 ? argv[1] : "";
  char path[4096];
  snprintf(path, sizeof path, "%s/cache", getenv("HOME"));
  if (is("chatty")) printf("inputs are opened read-only (pid %d)\n", getpid());
  if (is("broken")) return 1;
  if (is("broken-later")) return fopen(path, "w"), 1;

  struct statvfs home;
  int asked = is("looks-first") || is("looks-only");
  int read_only = asked && statvfs(getenv("HOME"), &home) == 0 && home.f_flag & ST_RDONLY;
  int answer = 42;
  if (!read_only && !is("never-writes") && !is("looks-only") && !fopen(path, "w")) {
    const char *reason = strerror(errno);
    if (is("clear") || is("clear-then-aborts") || is("clear-then-hangs")) fprintf(stderr, "cannot write %s: %s\n", path, reason);
    if (is("number")) fprintf(stderr, "error %d\n", errno);
    if (is("misleading")) fprintf(stderr, "not enough disk space\n");
    if (is("logs")) fprintf(fopen("errors.log", "w"), "%s\n", reason);
    if (is("leaves-it-to-a-helper") && system("mkdir ~/cache")) return 1;
    if (is("clear-then-aborts")) abort();
    if (is("handles-segv")) signal(SIGSEGV, leave);
    if (is("segv") || is("handles-segv")) fall_over();
    while (is("hangs") || is("clear-then-hangs")) pause();
    if (is("no-output-file")) return puts("answer 42") < 0;
    if (is("other-code")) return puts("answer 42") < 0 ? 1 : 20;
    if (is("wrong")) answer = 0;
    else if (!is("carries-on") && !is("timed")) return 1;
  }

  if (is("timed")) {
    struct timeval now;
    gettimeofday(&now, NULL);
    printf("took %ld.%06ld s\n", (long)now.tv_sec, (long)now.tv_usec);
  }
  fprintf(fopen("answer.txt", "w"), "%d\n", answer);
  printf("answer %d\n", answer);
  return is("other-code") ? 10 : 0;
}
