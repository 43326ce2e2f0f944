// As NCCL does, it defines a function that only another release of the runtime has.
#include <cstdio>

#define HIDDEN extern "C" __attribute__((visibility("hidden")))

HIDDEN cudaError_t cudaThreadExit() { return cudaErrorNotSupported; }

// This lies between the stub and the runtime, and is the program's own.
HIDDEN int cudaAnswer() { return cudaFree(nullptr) == cudaSuccess ? 42 : 0; }

int main() { printf("%d\n", cudaAnswer()); }
