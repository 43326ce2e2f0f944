/* A driver that prints what it is given. It has NVIDIA's soname, and a call from the future. */
#include <stdio.h>
#include <string.h>

typedef struct { char bytes[64]; } Handle;

int cuInit(unsigned flags) { return flags; }
int cuDeviceGetCount(int *count) { return *count = 1, 0; }
int cuDeviceGetAttribute(int *value, int attribute) { return *value = attribute == 75 ? 9 : 0, 0; }
int cuDriverGetVersion(int *version) { return *version = 13000, 0; }
int cuCtxGetCurrent(void **context) { return *context = NULL, 0; }
int cuCtxGetDevice(int *device) { return *device = 0, 0; }
int cuGetExportTable(const char **table) { return *table = "private", 0; }
int cuFromTheFuture(void) { return 42; }

int cuCtxCreate_v2(void **context, unsigned flags, int device) { return 20 + device; }
int cuCtxCreate_v3(void **context, void *affinity, int n, unsigned flags, int device) { return 30 + device; }
int cuCtxCreate_v4(void **context, void *parameters, unsigned flags, int device) { return 40 + device; }
int cuStreamQuery(void *stream) { return 50; }
int cuStreamQuery_ptsz(void *stream) { return 60; }

/* A call to its own export, which the loader binds to the library in front. */
int cuCtxSynchronize(void) { return cuStreamQuery(NULL); }

int cuTexRefSetMipmapLevelClamp(long reference, float low, float high) {
  return printf("floats %ld %g %g\n", reference, low, high) < 0;
}

int cuIpcOpenMemHandle_v2(void *address, Handle handle, unsigned flags) {
  return printf("struct %c%c %u\n", handle.bytes[0], handle.bytes[63], flags) < 0;
}

int cuTensorMapEncodeIm2colWide(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j,
                                int k, int l, int m, int n, int o, int p) {
  return printf("sixteen %d %d %d %d %d\n", a, f, g, o, p) < 0;
}

/* As NVIDIA's does, it returns its own functions, whatever library stands in front. */
#define OWN(name) extern __typeof__(name) own_##name __attribute__((alias(#name), visibility("hidden")))
OWN(cuCtxCreate_v2);
OWN(cuCtxCreate_v3);
OWN(cuCtxCreate_v4);
OWN(cuStreamQuery);
OWN(cuStreamQuery_ptsz);

int cuGetProcAddress(const char *name, void **function, int version, unsigned long flags);

int cuGetProcAddress_v2(const char *name, void **function, int version, unsigned long flags) {
  *function = NULL;
  if (!strcmp(name, "cuCtxCreate"))
    *function = version < 11040   ? (void *)own_cuCtxCreate_v2
                : version < 12050 ? (void *)own_cuCtxCreate_v3
                                  : (void *)own_cuCtxCreate_v4;
  if (!strcmp(name, "cuStreamQuery")) *function = flags & 2 ? own_cuStreamQuery_ptsz : own_cuStreamQuery;
  if (!strcmp(name, "cuGetProcAddress")) *function = cuGetProcAddress;
  if (!strcmp(name, "cuFromTheFuture")) *function = cuFromTheFuture;
  return 0;
}
OWN(cuGetProcAddress_v2);

int cuGetProcAddress(const char *name, void **function, int version, unsigned long flags) {
  return own_cuGetProcAddress_v2(name, function, version, flags);
}
