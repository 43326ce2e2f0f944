// Stands for NVIDIA's cuBLAS or cuFFT while a program is linked. It must never be called.
#include <stdio.h>
#include <stdlib.h>

#define CALL(name) \
  void name(void) { fputs("the vendor's library was called\n", stderr), abort(); }

#ifdef BLAS
CALL(cublasCreate_v2) CALL(cublasGetProperty) CALL(cublasGetStatusName) CALL(cublasSetVector)
CALL(cublasSdot_v2) CALL(cublasSgetrfBatched)
#else
CALL(cufftGetProperty) CALL(cufftPlan1d) CALL(cufftExecR2C)
#endif
