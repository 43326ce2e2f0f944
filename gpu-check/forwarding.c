/* What forwarding adds to a call that no fault touches, by each route to the driver.
 * Run it under `shakedown exec`, with any fault. It fails if a route adds 5 ns or more, or
 * as many as its argument says. */
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef CUresult Call(CUcontext *);
enum { CALLS = 20000, ROUNDS = 400 };

static double nanoseconds(Call *volatile call) {
  CUcontext context;
  struct timespec start, end;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
  for (int i = 0; i < CALLS; i++) call(&context);
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
  return ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / CALLS;
}

static CUresult linked(CUcontext *context) { return cuCtxGetCurrent(context); }

int main(int count, char **arguments) {
  double bar = count > 1 ? atof(arguments[1]) : 5;
  void *driver = dlopen("libshakedown-driver.so", RTLD_NOW | RTLD_NOLOAD), *looked_up;
  if (!driver || cuInit(0) || cuGetProcAddress("cuCtxGetCurrent", &looked_up, 12000, 0, NULL)) {
    fputs("error: run this under `shakedown exec`\n", stderr);
    return 2;
  }
  const char *names[] = {"the driver alone", "direct linking", "dlsym", "cuGetProcAddress"};
  Call *routes[] = {dlsym(driver, "cuCtxGetCurrent"), linked,
                    dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxGetCurrent"), looked_up};
  /* Other work on the machine only ever adds time, so each route's best round counts. The routes
   * take turns, so that a busy spell slows them all. */
  double best[] = {1e9, 1e9, 1e9, 1e9};
  for (int turn = 0; turn < 4 * ROUNDS; turn++) {
    double each = nanoseconds(routes[turn % 4]);
    if (each < best[turn % 4]) best[turn % 4] = each;
  }
  int too_slow = 0;
  printf("%-18s %6.1f ns\n", names[0], best[0]);
  for (int i = 1; i < 4; i++) {
    printf("%-18s %+6.1f ns\n", names[i], best[i] - best[0]);
    too_slow |= best[i] - best[0] >= bar;
  }
  return too_slow;
}
