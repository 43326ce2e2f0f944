/* Makes a graph of two kernels, by capture or by hand, and launches it twice. If anything fails, it
 * prints the status of each stage: the making, and then each launch and the wait for it. */
#include "specimen.h"

int main(int argc, char **argv) {
  CUfunction fill = start();
  CUdeviceptr out;
  CUstream stream;
  CUgraph graph;
  CUgraphExec executable;
  unsigned n = 512;
  int seen[5] = {0};
  MUST(cuMemAlloc(&out, n * sizeof n));
  MUST(cuStreamCreate(&stream, 0));
  if (!strcmp(argv[argc - 1], "captured")) {
    MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (int i = 0; i < 2; i++) seen[0] |= launch(fill, out, n, n, stream);
    MUST(cuStreamEndCapture(stream, &graph));
  } else {
    void *arguments[] = {&out, &n};
    CUDA_KERNEL_NODE_PARAMS kernel = {fill, 1, 1, 1, n, 1, 1, 0, arguments};
    CUgraph child;
    CUgraphNode first, second;
    MUST(cuGraphCreate(&graph, 0));
    MUST(cuGraphCreate(&child, 0));
    seen[0] |= cuGraphAddKernelNode(&first, graph, NULL, 0, &kernel);
    seen[0] |= cuGraphAddKernelNode(&second, child, NULL, 0, &kernel);
    MUST(cuGraphAddChildGraphNode(&second, graph, &first, 1, child));
  }
  MUST(cuGraphInstantiate(&executable, graph, 0));
  MUST(cuGraphDestroy(graph));
  for (int i = 1; i < 5; i += 2) {
    seen[i] = cuGraphLaunch(executable, stream);
    seen[i + 1] = cuStreamSynchronize(stream);
  }
  if (!(seen[0] | seen[1] | seen[2] | seen[3] | seen[4])) return 0;
  fprintf(stderr, "error: statuses %d %d %d %d %d.\n", seen[0], seen[1], seen[2], seen[3], seen[4]);
  return 1;
}
