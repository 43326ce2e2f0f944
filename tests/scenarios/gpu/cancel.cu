// Runs a kernel in a thread that is cancelled if the GPU does not answer.
#include <pthread.h>

#include <cstdio>

__global__ void greet(int *count) { printf("hello %d\n", ++*count); }

static bool cleaned_up;

struct Guard {
  ~Guard() { cleaned_up = true; }
};

static void *wait_for_kernel(void *) {
  Guard guard;
  // Calls that end by themselves have no point of cancellation, so the request can come first.
  pthread_cancel(pthread_self());
  int *count;
  if (cudaMallocManaged(&count, sizeof *count)) return nullptr;
  *count = 0;
  greet<<<1, 1>>>(count);
  cudaDeviceSynchronize();
  return nullptr;
}

int main() {
  pthread_t waiter;
  void *result;
  pthread_create(&waiter, nullptr, wait_for_kernel, nullptr);
  pthread_join(waiter, &result);
  if (result != PTHREAD_CANCELED) return 0;
  fprintf(stderr, "error: the GPU hung, and its thread has %s\n", cleaned_up ? "cleaned up" : "leaked");
  return 1;
}
