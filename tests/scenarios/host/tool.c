// Has another program do part of its work: the command after its habit.
#include "specimen.h"
#include <spawn.h>
#include <sys/wait.h>

int main(int argc, char **argv) {
  pid_t child;
  int status = 0;
  int error = IS("cached") ? 0 : posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environ);
  if (error && IS("careful")) FAIL("%s is not on PATH: load its module", argv[2]);
  wait(&status);
  if (error || status) FAIL("step 2 failed");
  puts("done");
}
