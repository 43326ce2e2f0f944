/* Reaches driver.c by every route, and prints the statuses. */
#include <dlfcn.h>
#include <stdio.h>

typedef struct { char bytes[64]; } Handle;
typedef int Call(long, long, long, long, long);

Call cuCtxCreate_v4, cuGetProcAddress_v2;
int cuFromTheFuture(void), cuCtxSynchronize(void), cuGetExportTable(const char **);
int cuTexRefSetMipmapLevelClamp(long, float, float), cuIpcOpenMemHandle_v2(void *, Handle, unsigned);
int cuTensorMapEncodeIm2colWide(int, int, int, int, int, int, int, int, int, int, int, int, int, int,
                                int, int);

static Call *look_up(Call *through, const char *name, int version, int flags) {
  Call *found;
  through((long)name, (long)&found, version, flags, 0);
  return found;
}

int main(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  Call *new = cuGetProcAddress_v2, *old = look_up(new, "cuGetProcAddress", 11030, 0);
  Call *by_dlsym = dlsym(library, "cuCtxCreate_v4"), *future = dlsym(library, "cuFromTheFuture");
  const char *table;

  /* Device 0 each time. Every other argument is 7, which a wrong signature would take for it. */
  printf("linked %d\n", cuCtxCreate_v4(7, 7, 7, 0, 7));
  printf("dlsym %d\n", by_dlsym(7, 7, 7, 0, 7));
  printf("versions %d %d %d\n", look_up(new, "cuCtxCreate", 3020, 0)(7, 7, 0, 7, 7),
         look_up(old, "cuCtxCreate", 11040, 0)(7, 7, 7, 7, 0),
         look_up(new, "cuCtxCreate", 13000, 0)(7, 7, 7, 0, 7));
  printf("per-thread %d %d\n", look_up(new, "cuStreamQuery", 12000, 1)(0, 0, 0, 0, 0),
         look_up(new, "cuStreamQuery", 12000, 2)(0, 0, 0, 0, 0));
  printf("unknown %d %d %d\n", cuFromTheFuture(), future(0, 0, 0, 0, 0),
         look_up(new, "cuFromTheFuture", 99000, 0)(0, 0, 0, 0, 0));
  printf("absent %d\n", !dlsym(library, "cuNothing") && !look_up(new, "cuNothing", 12000, 0));
  cuGetExportTable(&table);
  printf("table %s\n", table);
  printf("nested %d\n", cuCtxSynchronize());
  cuTexRefSetMipmapLevelClamp(1, 2.5, 3.5);
  cuIpcOpenMemHandle_v2(NULL, (Handle){{'a', [63] = 'z'}}, 9);
  cuTensorMapEncodeIm2colWide(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16);
}
