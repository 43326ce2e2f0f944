// A dot product and a transform. It is `careful`, `silent` of errors and results, calls what is
// `lacking`, or makes an `overrun`.
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int cublasCreate_v2(void **), cublasGetProperty(int, int *);
int cublasSetVector(int, int, const void *, int, void *, int);
int cublasSdot_v2(void *, int, const float *, int, const float *, int, float *);
int cublasSgetrfBatched(void *, int, float **, int, int *, int *, int);
const char *cublasGetStatusName(int);
int cufftGetProperty(int, int *), cufftPlan1d(int *, int, int, int), cufftExecR2C(int, void *, void *);

enum { R2C = 0x2a, LARGE = 1 << 21 };

static int checks;

static void blas(const char *call, int status) {
  if (status && checks) fprintf(stderr, "%s: %s\n", call, cublasGetStatusName(status)), exit(1);
}

static void fft(const char *call, int status) {
  if (status && checks) fprintf(stderr, "%s: %d\n", call, status), exit(1);
}

int main(int argc, char **argv) {
  const char *habit = argv[argc - 1];
  checks = strcmp(habit, "silent") && strcmp(habit, "lacking");
  void *handle = NULL;
  float *x = NULL, values[6] = {1, 2, 3, 4}, dot = 0;
  int versions[2], plan = 0;
  cublasGetProperty(0, &versions[0]);
  cufftGetProperty(0, &versions[1]);
  blas("cublasCreate", cublasCreate_v2(&handle));
  cudaMalloc((void **)&x, 64);
  blas("cublasSetVector", cublasSetVector(4, sizeof *x, values, 1, x, 1));
  blas("cublasSdot", cublasSdot_v2(handle, strcmp(habit, "overrun") ? 4 : 17, x, 1, x, 1, &dot));
  if (!strcmp(habit, "lacking")) cublasSgetrfBatched(handle, 0, NULL, 1, NULL, NULL, 0);

  // A plan that is never used has a work area that a nearly full device refuses.
  int status = cufftPlan1d(&plan, LARGE, R2C, 1);
  fft("cufftPlan1d", status ? status : cufftPlan1d(&plan, 4, R2C, 1));
  fft("cufftExecR2C", cufftExecR2C(plan, x, x));
  cudaMemcpy(values, x, sizeof values, cudaMemcpyDeviceToHost);
  if (!checks) return 0;
  printf("versions %d %d\n", versions[0], versions[1]);
  printf("dot %g\nspectrum %g %g %g\n", dot, values[0], values[2], values[4]);
}
