// Does what its arguments say, one action after another: `do take 10 say done`.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <pwd.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB (1L << 20)

static char **words;
static const char *word(void) { return *words++; }
static long number(void) { return atol(word()); }
static void report(long result) {
  if (result < 0) dprintf(1, "%s\n", strerrorname_np(errno));
  else dprintf(1, "%ld\n", result);
}

static char *page;
static sigjmp_buf recovery;
static void touch(volatile char *address) { *address = 1; }
static void raise_again(int number) { signal(number, SIG_DFL), raise(number); }
static void abort_instead(int number) { abort(); }
static void exit_quietly(int number) { _exit(0); }
static volatile sig_atomic_t tally;
static void add_to_tally(int number) { report(++tally); }
static void exit_with_tally(int number) { _exit(tally); }
static void handle_alone(int number, void (*handler)(int)) {
  struct sigaction action = {.sa_handler = handler};
  sigfillset(&action.sa_mask), sigaction(number, &action, NULL);
}
static void mend(int number) { mprotect(page, 1, PROT_WRITE); }
static void jump_out(int number) { siglongjmp(recovery, 1); }
static void exit_below(char *unused_buffer) { _exit(1); }
static int recurse(int depth) { return depth < 0 ? 0 : 1 + recurse(depth + 1); }

static void handle(const char *how) {
  if (!strcmp(how, "raise")) signal(SIGSEGV, raise_again);
  if (!strcmp(how, "abort")) signal(SIGSEGV, abort_instead);
  if (!strcmp(how, "exit")) signal(SIGSEGV, exit_quietly);
  if (!strcmp(how, "mend")) signal(SIGSEGV, mend);
  if (!strcmp(how, "jump")) signal(SIGSEGV, jump_out);
}

static pthread_barrier_t all_started;
static void *wait_for_ever(void *unused) {
  pthread_barrier_wait(&all_started);
  for (;;) pause();
}
static void *use_stack(void *unused) {
  memset(alloca(MIB), 1, MIB);
  return wait_for_ever(NULL);
}
static void *execute(void *unused) { return execvp(*words, words), NULL; }
static void *tick(void *unused) { return usleep(100000), report(42), NULL; }

static void start_threads(long count, void *(*work)(void *)) {
  pthread_t thread;
  pthread_barrier_init(&all_started, NULL, count + 1);
  while (count--)
    if (pthread_create(&thread, NULL, work, NULL)) exit(9);
  pthread_barrier_wait(&all_started);
}

static void *count_mebibytes(void *unused) {
  long count = 0;
  while (count < 1000 && malloc(MIB)) count++;
  return report(count), NULL;
}

static void ask(const char *request) {
  char reply[4096];
  unsigned long envelope[] = {(long)request, strlen(request), (long)reply, sizeof reply};
  long length = syscall(SYS_ioctl, -1, 0x53484b44, envelope);
  if (length < 0) report(length);
  else dprintf(1, "%.*s\n", (int)length, reply);
}

// Numbered lines through a descriptor that does not block, in as many tries as it takes.
static void write_without_blocking(long lines) {
  char *text = malloc(lines * 10 + 1);
  for (long i = 0; i < lines; i++) sprintf(text + i * 10, "%09ld\n", i);
  fcntl(1, F_SETPIPE_SZ, 4096), fcntl(1, F_SETFL, O_NONBLOCK);
  for (long done = 0, n; done < lines * 10; done += n > 0 ? n : 0)
    if ((n = write(1, text + done, lines * 10 - done)) < 0) usleep(1000);
}

int main(int argc, char **argv) {
  static char data[4096];
  static int fd;
  static char *block;
  pthread_t thread;
  page = mmap((void *)0x10000000, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  for (words = argv + 1; *words;) {
    const char *action = word();
#define ON(name) if (!strcmp(action, name))
    ON("say") dprintf(1, "%s\n", word());
    ON("print") puts(word());
    ON("exit") exit(number());
    ON("wait") for (;;) pause();
    ON("ask") ask(word());
    ON("getenv") dprintf(1, "%s\n", getenv(word()) ?: "unset");
    ON("hide") prctl(PR_SET_DUMPABLE, 0);
    ON("whoami") dprintf(1, "%s\n", getpwuid(getuid()) ? "known" : "unknown");
    ON("dlopen") dprintf(1, "%s\n", dlopen(word(), RTLD_NOW) ? "loaded" : dlerror());
    ON("catch-term") signal(SIGTERM, exit_quietly);
    ON("ignore-term") signal(SIGTERM, SIG_IGN);
    ON("tally") handle_alone(number(), add_to_tally), handle_alone(number(), exit_with_tally);
    ON("fork") if (fork()) return wait(NULL), 0;
    ON("spawn") report(system(word()));
    ON("io_uring") report(syscall(SYS_io_uring_setup, 1, data));

    ON("handle") handle(word());
    ON("segv") if (!sigsetjmp(recovery, 1)) touch(page + 8);
    ON("call-null") ((void (*)(void))block)();
    ON("overflow") recurse(0);
    ON("exit-deep") exit_below(alloca(65536));
    ON("abort") abort();

    ON("threads") start_threads(number(), wait_for_ever);
    ON("deep-threads") start_threads(number(), use_stack);
    ON("tick") pthread_create(&thread, NULL, tick, NULL);
    ON("thread-exec") pthread_create(&thread, NULL, execute, NULL), pause();

    ON("count") count_mebibytes(NULL);
    ON("thread-count") pthread_create(&thread, NULL, count_mebibytes, NULL), pthread_join(thread, NULL);
    ON("take") { long size = number() * MIB; memset(block = malloc(size), 1, size); }
    ON("free") free(block);
    ON("grow") report((block = realloc(block, number() * MIB)) ? 0 : -1);
    ON("reserve") report((block = mmap(0, number() * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) == MAP_FAILED ? -1 : 0);
    ON("commit") report(mprotect(block, number() * MIB, PROT_READ | PROT_WRITE));
    ON("share") { long size = number() * MIB; memset(mmap(0, size, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), 1, size); }

    ON("create") if ((fd = open(word(), O_RDWR | O_CREAT, 0666)) < 0) report(fd);
    ON("open") report((fd = open(word(), O_RDONLY)) < 0 ? -1 : 0);
    ON("create-at") report(openat(fd, word(), O_WRONLY | O_CREAT, 0666) < 0 ? -1 : 0);
    ON("dup") fd = dup(number());
    ON("put") dprintf(fd, "%s\n", word());
    ON("write") report(write(fd, data, number()));
    ON("writev") { long size = number(); report(writev(fd, (struct iovec[]){{data, size}, {data, size}}, 2)); }
    ON("seek") lseek(fd, number(), SEEK_SET);
    ON("allocate") report(fallocate(fd, 0, 0, number()));
    ON("truncate") ftruncate(fd, number());
    ON("unlink") unlink(word());
    ON("close") report(close(fd));
    ON("fsync") report(fsync(fd));
    ON("flock") report(flock(fd, LOCK_EX));
    ON("lockf") report(lockf(fd, F_TLOCK, 0));
    ON("space") { struct statvfs it; statvfs(".", &it), report(it.f_bavail * it.f_frsize); }

    ON("pieces") writev(2, (struct iovec[]){{"on", 2}, {"", 0}, {"e\r\ntw", 5}, {"o\n\xff", 3}}, 4);
    ON("nonblocking") write_without_blocking(number());
  }
}
