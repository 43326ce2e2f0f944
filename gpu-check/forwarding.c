/* What forwarding adds to a call that no fault touches, by each route to the driver.
 * Run it under `shakedown exec`, with any fault. It fails if a route adds 50 ns or more. */
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <time.h>

typedef CUresult Call(CUcontext *);
enum { CALLS = 500000, ROUNDS = 15, BAR_NS = 50 };

/* The best round, since other work on the machine only ever adds time. */
static double nanoseconds(Call *volatile call) {
  double best = 1e9;
  for (int round = 0; round < ROUNDS; round++) {
    CUcontext context;
    struct timespec start, end;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    for (int i = 0; i < CALLS; i++) call(&context);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    double each = ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / CALLS;
    if (each < best) best = each;
  }
  return best;
}

static CUresult linked(CUcontext *context) { return cuCtxGetCurrent(context); }

int main(void) {
  void *driver = dlopen("libshakedown-driver.so", RTLD_NOW | RTLD_NOLOAD), *looked_up;
  if (!driver || cuInit(0) || cuGetProcAddress("cuCtxGetCurrent", &looked_up, 12000, 0, NULL)) {
    fputs("error: run this under `shakedown exec`\n", stderr);
    return 2;
  }
  const char *names[] = {"direct linking", "dlsym", "cuGetProcAddress"};
  Call *routes[] = {linked, dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxGetCurrent"), looked_up};
  double bare = nanoseconds(dlsym(driver, "cuCtxGetCurrent"));
  int too_slow = 0;
  printf("%-18s %6.1f ns\n", "the driver alone", bare);
  for (int i = 0; i < 3; i++) {
    double added = nanoseconds(routes[i]) - bare;
    printf("%-18s %+6.1f ns\n", names[i], added);
    too_slow |= added >= BAR_NS;
  }
  return too_slow;
}
