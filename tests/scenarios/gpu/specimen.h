/* What the driver-API specimens share. */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* fill(out, n) sets out[i] = i for each i below n. */
static const char PTX[] =
    ".version 8.0\n.target sm_75\n.address_size 64\n"
    ".visible .entry fill(.param .u64 out, .param .u32 n) {\n"
    "  .reg .pred %p; .reg .b32 %r<5>; .reg .b64 %rd<3>;\n"
    "  ld.param.u64 %rd0, [out]; ld.param.u32 %r0, [n];\n"
    "  mov.u32 %r1, %ctaid.x; mov.u32 %r2, %ntid.x; mov.u32 %r3, %tid.x;\n"
    "  mad.lo.s32 %r4, %r1, %r2, %r3;\n"
    "  setp.ge.u32 %p, %r4, %r0;\n"
    "  @%p bra DONE;\n"
    "  mul.wide.u32 %rd1, %r4, 4; add.s64 %rd2, %rd0, %rd1;\n"
    "  st.u32 [%rd2], %r4;\n"
    "DONE: ret;\n"
    "}\n";

static inline void die(const char *call, CUresult status) {
  const char *text = "unknown";
  cuGetErrorString(status, &text);
  if (status == CUDA_ERROR_UNKNOWN) text = "the GPU is lost: it may have fallen off the bus";
  fprintf(stderr, "error: %.*s failed: %s (%d)\n", (int)strcspn(call, "("), call, text, status);
  exit(1);
}

#define MUST(call)                    \
  do {                                \
    CUresult status_ = (call);        \
    if (status_) die(#call, status_); \
  } while (0)

/* Opens device 0, and returns the kernel. */
static inline CUfunction start(void) {
  CUcontext context;
  CUmodule module;
  CUfunction fill;
  MUST(cuInit(0));
  MUST(cuDevicePrimaryCtxRetain(&context, 0));
  MUST(cuCtxSetCurrent(context));
  MUST(cuModuleLoadData(&module, PTX));
  MUST(cuModuleGetFunction(&fill, module, "fill"));
  return fill;
}

static inline CUresult launch(CUfunction fill, CUdeviceptr out, unsigned n, unsigned block,
                              CUstream stream) {
  void *arguments[] = {&out, &n};
  return cuLaunchKernel(fill, (n + block - 1) / block, 1, 1, block, 1, 1, 0, stream, arguments, 0);
}
