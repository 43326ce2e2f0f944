/* The manual's `./solver [--device N] [--jit] [--careless] [INPUT]`: a driver-API program that
   meets all five main faults. A careless one aborts where a careful one says why. */
#include <cuda.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

static const char SOURCE[] = "extern \"C\" __global__ void solve(int *x) { *x = 42; }\n";
static const char PTX[] =
    ".version 8.0\n.target sm_75\n.address_size 64\n"
    ".visible .entry solve(.param .u64 x) {\n"
    "  .reg .b64 %rd; ld.param.u64 %rd, [x]; st.u32 [%rd], 42; ret;\n"
    "}\n";

static int careless;

static void die(const char *what, const char *why) {
  if (careless) abort();
  fprintf(stderr, "error: %s: %s\n", what, why);
  exit(1);
}

static void check(CUresult status, const char *what) {
  const char *why = "unknown error";
  if (status == CUDA_SUCCESS) return;
  cuGetErrorString(status, &why);
  die(what, status == CUDA_ERROR_UNKNOWN ? "the GPU is lost" : why);
}

static void make_folder(const char *path) {
  if (mkdir(path, 0700) && errno != EEXIST) die(path, strerror(errno));
}

static void save(const char *path, const char *text) {
  FILE *file = fopen(path, "w");
  if (!file || fputs(text, file) < 0 || fclose(file)) die(path, strerror(errno));
}

static void read_matrix(const char *path) {
  enum { SIZE = 48 << 20 };
  const char *limit = getenv("SLURM_MEM_PER_NODE");
  if (limit && atol(limit) < SIZE >> 20) die("the matrix", "the job has too little memory");
  volatile char *matrix = malloc(SIZE);
  if (!matrix) die("the matrix", strerror(errno));
  for (size_t at = 0; at < SIZE; at += 4096) matrix[at] = 1;
  if (!path) return;
  FILE *file = fopen(path, "r");
  if (!file || (fgetc(file) < 0 && ferror(file))) die(path, strerror(errno));
}

static CUfunction load_kernel(int jit) {
  char path[4096];
  int end = snprintf(path, sizeof path - 64, "%s/.cache", getenv("HOME"));
  make_folder(path);
  strcpy(path + end, jit ? "/solve.cu" : "/solve.ptx");
  save(path, jit ? SOURCE : PTX);
  int status = jit ? system("nvcc -ptx ~/.cache/solve.cu -o ~/.cache/solve.ptx") : 0;
  if (status) die("compiling", WEXITSTATUS(status) == 127 ? "nvcc is not on PATH" : "nvcc failed");

  CUmodule module;
  CUfunction solve;
  strcpy(path + end, "/solve.ptx");
  check(jit ? cuModuleLoad(&module, path) : cuModuleLoadData(&module, PTX), "loading the kernel");
  check(cuModuleGetFunction(&solve, module, "solve"), "finding the kernel");
  return solve;
}

int main(int argc, char **argv) {
  const char *input = NULL;
  int ordinal = 0, jit = 0, concurrent = 1;
  for (int i = 1; i < argc; i++) {
    if (!strcmp(argv[i], "--device") && i + 1 < argc) ordinal = atoi(argv[++i]);
    else if (!strcmp(argv[i], "--jit")) jit = 1;
    else if (!strcmp(argv[i], "--careless")) careless = 1;
    else input = argv[i];
  }
  read_matrix(input);

  CUdevice device;
  CUcontext context;
  CUdeviceptr x;
  check(cuInit(0), "starting CUDA");
  check(cuDeviceGet(&device, ordinal), "choosing the GPU");
  check(cuDevicePrimaryCtxRetain(&context, device), "opening the GPU");
  check(cuCtxSetCurrent(context), "opening the GPU");
  CUfunction solve = load_kernel(jit);
  if (!careless)
    check(cuDeviceGetAttribute(&concurrent, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, device),
          "asking the GPU");
  check(cuMemAllocManaged(&x, 4096, CU_MEM_ATTACH_GLOBAL), "allocating on the GPU");
  check(cuLaunchKernel(solve, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&x}, NULL), "launching");
  if (concurrent) (void)*(volatile int *)x;
  check(cuCtxSynchronize(), "solving");

  printf("x = %d\n", *(int *)x);
  save("x.mtx", "%%MatrixMarket matrix array real general\n1 1\n42\n");
}
