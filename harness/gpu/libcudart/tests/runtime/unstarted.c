/* Usage: unstarted LIBRARY CALL…. Shows what a runtime that cannot start does with each call.
 *
 * Each call is the first of a process, and each of its arguments points to bytes that are all 1.
 * With `codes` for a call, it prints the name and the text of every error. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *runtime;
static _Alignas(16) char memory[4096], before[sizeof memory];

static int call(const char *name) {
  typedef void *P;
  int (*function)(P, P, P, P, P, P, P, P, P, P, P, P, P, P) = dlsym(runtime, name);
  P p = memory;
  return function(p, p, p, p, p, p, p, p, p, p, p, p, p, p);
}

static void describe(const char *name) {
  memcpy(before, memset(memory, 1, sizeof memory), sizeof memory);
  printf(" gives %d", call(name));
  if (memcmp(memory, before, sizeof memory)) printf(", writes %d", *(int *)memory);
  printf(", leaves %d", call("cudaPeekAtLastError"));
  for (int again = 0; again < 2; again++) printf(" %d", call("cudaGetLastError"));
}

static void list_codes(void) {
  const char *(*name)(int) = dlsym(runtime, "cudaGetErrorName");
  const char *(*text)(int) = dlsym(runtime, "cudaGetErrorString");
  for (int code = -1; code <= 10001; code++) printf("%d %s: %s\n", code, name(code), text(code));
}

int main(int, char **arguments) {
  if (!(runtime = dlopen(arguments[1], RTLD_NOW))) return puts(dlerror()), 1;
  setvbuf(stdout, NULL, _IONBF, 0);
  if (!strcmp(arguments[2], "codes")) return list_codes(), 0;
  for (char **name = arguments + 2; *name; name++) {
    int status;
    printf("%s", *name);
    if (fork() == 0) describe(*name), _exit(0);
    wait(&status);
    puts(status ? " dies" : "");
  }
}
