// Takes room on a file system as its arguments say, and prints each result: `room open f write 9`.
// Sizes and offsets are in KiB.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096

static char **words;
static const char *word(void) { return *words++; }
static long size(void) { return atol(word()) << 10; }
static void report(long result) {
  if (result < 0) dprintf(1, "%s\n", strerrorname_np(errno));
  else dprintf(1, "%ld\n", result);
}

static _Alignas(PAGE) char data[1 << 20];
static char *mapped;
static long mapped_size;
static sigjmp_buf recovery;
static char *volatile refused;

static void on_bus_error(int number, siginfo_t *info, void *context) {
  refused = info->si_code == BUS_ADRERR ? info->si_addr : NULL;
  siglongjmp(recovery, 1);
}

// Says at which KiB of the mapping a bus error came, if one did.
static void touch(long stride, int stores) {
  if (sigsetjmp(recovery, 1)) return (void)dprintf(1, "SIGBUS@%ld\n", (refused - mapped) >> 10);
  for (volatile char *at = mapped; at < mapped + mapped_size; at += stride)
    if (stores) *at = 1;
    else (void)*at;
  dprintf(1, "touched\n");
}

static void *fill(void *unused) {
  for (long at = 0; at < mapped_size; at += PAGE) mapped[at] = 1;
  return NULL;
}

static void submit(int fd, long offset, long length) {
  aio_context_t context = 0;
  struct iocb request = {.aio_lio_opcode = IOCB_CMD_PWRITE, .aio_fildes = fd, .aio_buf = (size_t)data,
                         .aio_nbytes = length, .aio_offset = offset};
  struct io_event event;
  if (syscall(SYS_io_setup, 1, &context) || syscall(SYS_io_submit, context, 1, &(struct iocb *){&request}) != 1 ||
      syscall(SYS_io_getevents, context, 1, 1, &event, NULL) != 1 || request.aio_nbytes != length)
    exit(9);
  errno = -event.res, report(event.res);
}

int main(int argc, char **argv) {
  int fd = -1;
  sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO}, NULL);
  for (words = argv + 1; *words;) {
    const char *action = word();
#define ON(name) if (!strcmp(action, name))
    // A file has no name from the start, so that a test leaves none behind.
    ON("open") fd = open(*words, O_RDWR | O_CREAT, 0666), unlink(word());
    ON("direct") fcntl(fd, F_SETFL, O_DIRECT);
    ON("close") close(fd);
    ON("write") report(write(fd, data, size()));
    ON("submit") { long offset = size(); submit(fd, offset, size()); }
    ON("truncate") report(ftruncate(fd, size()));
    ON("allocate") report(fallocate(fd, 0, 0, size()));
    ON("zero") report(fallocate(fd, FALLOC_FL_ZERO_RANGE, 0, size()));
    ON("punch") report(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, size()));
    ON("mkdir") report(mkdir(word(), 0777));
    ON("free") { struct statvfs it; fstatvfs(fd, &it), report(it.f_bavail * it.f_frsize); }
    ON("total") { struct statvfs it; fstatvfs(fd, &it), report(it.f_blocks * it.f_frsize); }

    ON("map") mapped = mmap(0, mapped_size = size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    ON("map-read") mapped = mmap(0, mapped_size = size(), PROT_READ, MAP_SHARED, fd, 0);
    ON("map-closed") mapped = mmap(0, mapped_size = size(), PROT_NONE, MAP_SHARED, fd, 0);
    ON("protect") report(mprotect(mapped, mapped_size, PROT_READ | PROT_WRITE));
    ON("remap") { long old = mapped_size; mapped = mremap(mapped, old, mapped_size = size(), MREMAP_MAYMOVE); }
    ON("unmap") munmap(mapped, mapped_size);
    ON("store") touch(size(), 1);
    ON("load") touch(size(), 0);
    ON("read-in") report(read(open("/dev/zero", O_RDONLY), mapped, size()));
    ON("fork") if (fork()) return wait(NULL), 0;
    ON("threads") {
      pthread_t threads[4];
      for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, fill, NULL);
      for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    }
  }
}
