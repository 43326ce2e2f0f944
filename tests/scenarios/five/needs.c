// Needs memory, or nvcc, and goes about it as its argument says.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

static int fill_memory(const char *habit) {
  size_t size = strcmp(habit, "small") ? 128 << 20 : 1 << 20;
  struct rlimit limit;
  if (!strcmp(habit, "adapts") && !getrlimit(RLIMIT_DATA, &limit) && limit.rlim_cur < size) size = limit.rlim_cur / 4;
  const char *slurm = getenv("SLURM_MEM_PER_NODE");
  if (!strcmp(habit, "asks-slurm") && slurm && (size_t)atol(slurm) << 20 < size) {
    fprintf(stderr, "this needs %zu MiB of memory, but the job has only %s\n", size >> 20, slurm);
    return 1;
  }
  volatile char *memory = malloc(size);
  if (!memory && !strcmp(habit, "careful")) return perror("particles"), 1;
  for (size_t at = 0; at < size; at += 4096) memory[at] = 1;
  return 0;
}

static int compile(const char *habit) {
  if (!strcmp(habit, "cached")) return 0;
  int status = system("nvcc --version > /dev/null");
  if (WEXITSTATUS(status) == 127 && !strcmp(habit, "careful")) fputs("nvcc is not on PATH\n", stderr);
  if (status && !strcmp(habit, "careless")) fputs("nvcc invocation failed\n", stderr);
  return status != 0;
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  return strcmp(argv[1], "memory") ? compile(argv[2]) : fill_memory(argv[2]);
}
