// Waits for a kernel in a thread, and cancels that thread if the GPU does not answer.
#include <pthread.h>

#include <cstdio>

__global__ void idle() {}

static bool cleaned_up;

struct Guard {
  ~Guard() { cleaned_up = true; }
};

static void *wait_for_kernel(void *) {
  Guard guard;
  cudaDeviceSynchronize();
  return nullptr;
}

int main() {
  idle<<<1, 1>>>();
  pthread_t waiter;
  void *result;
  pthread_create(&waiter, nullptr, wait_for_kernel, nullptr);
  // A wait that ends by itself has no point of cancellation, so no deadline is needed here.
  pthread_cancel(waiter);
  pthread_join(waiter, &result);
  if (result != PTHREAD_CANCELED) return 0;
  fprintf(stderr, "error: the GPU hung, and its thread has %s\n", cleaned_up ? "cleaned up" : "leaked");
  return 1;
}
