// Builds a graph, changes its argument and launches it, and checks no call.
// With an argument, it adds the node by a call that the virtual GPU lacks.
#include <cstdio>

__global__ void add(int *sum, int term) { *sum += term; }

int main(int argc, char **) {
  int *sum = nullptr, term = 1;
  cudaMalloc(&sum, sizeof *sum);
  void *arguments[] = {&sum, &term};
  cudaKernelNodeParams kernel = {(void *)add, 1, 1, 0, arguments};
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaGraphCreate(&graph, 0);
  cudaGraphNodeParams any = {cudaGraphNodeTypeEmpty};
  if (argc > 1) cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &any);
  cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel);
  cudaGraphInstantiate(&executable, graph, 0);
  term = 2;
  cudaGraphExecKernelNodeSetParams(executable, node, &kernel);
  cudaGraphLaunch(executable, 0);
  cudaDeviceSynchronize();
  puts("done");
}
