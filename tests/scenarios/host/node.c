// Counts on the node: that it has a library, knows the user, and has a recent CPU.
#include "specimen.h"
#include <dlfcn.h>
#include <pwd.h>

static void load(char **argv) {
  void *library = dlopen("libstdc++.so.6", RTLD_NOW);
  if (!library && IS("careful")) FAIL("%s", dlerror());
  if (!library && IS("adapts")) return;
  void *(*globals)(void) = dlsym(library, "__cxa_get_globals");
  globals();
}

static void greet(char **argv) {
  struct passwd *user = getpwuid(getuid());
  if (!user && IS("careful")) FAIL("user %d has no passwd entry on this node", getuid());
  if (!user && IS("adapts")) fprintf(stderr, "no passwd entry; continuing\n");
  else fprintf(stderr, "user %s\n", user->pw_name);
}

static void compute(char **argv) {
  int has_avx = __builtin_cpu_supports("avx");
  if (!has_avx && IS("careful")) FAIL("this CPU lacks AVX, which the program was built for");
  if (has_avx || !IS("adapts")) __asm__ volatile("vzeroupper");
}

int main(int argc, char **argv) {
  if (!strcmp(argv[2], "library")) load(argv);
  if (!strcmp(argv[2], "user")) greet(argv);
  if (!strcmp(argv[2], "cpu")) compute(argv);
  puts("done");
}
