// What differs between versions 12 and 13. It is compiled against the headers of each.
#include <cuda_runtime_api.h>

#include <cstring>

#include "../../../vgpu/tests/driver/check.h"

int main() {
  int version;
  OK(cudaRuntimeGetVersion(&version));
  EXPECT(CUDART_VERSION / 1000, version / 1000);

  struct { cudaDeviceProp card; int after = 77; } read;
  cudaDeviceProp& card = read.card;
  memset(&card, 0xff, sizeof card);
  OK(cudaGetDeviceProperties(&card, 1));
  EXPECT(77, read.after);
  OK(strcmp(card.name, "Virtual GPU"));
  EXPECT(3ull << 30, card.totalGlobalMem);
  EXPECT(65535, card.maxGridSize[2]);
  EXPECT(65536, card.totalConstMem);
  CHECK(card.major == 8 && card.minor == 6 && card.multiProcessorCount == 4);
  EXPECT(512, card.surfaceAlignment);
  EXPECT(2, card.pciBusID);
  EXPECT(1536, card.maxThreadsPerMultiProcessor);
  CHECK(card.concurrentManagedAccess == 1 && card.pageableMemoryAccess == 0);
  EXPECT(99 << 10, card.sharedMemPerBlockOptin);
  EXPECT(1024, card.reservedSharedMemPerBlock);
  CHECK(card.memoryPoolsSupported == 1 && card.unifiedFunctionPointers == 0);

  void* managed;
  int place;
  OK(cudaMallocManaged(&managed, 8));
#if CUDART_VERSION < 13000
  EXPECT(1000000, card.clockRate);
  OK(cudaMemPrefetchAsync(managed, 8, 1));
#else
  CHECK(card.deviceNumaId == -1 && card.hostNumaMultinodeIpcSupported == 0);
  OK(cudaMemPrefetchAsync(managed, 8, {cudaMemLocationTypeDevice, 1}, 0));
#endif
  OK(cudaMemRangeGetAttribute(&place, 4, cudaMemRangeAttributeLastPrefetchLocation, managed, 8));
  EXPECT(1, place);

  cudaGraph_t graph;
  cudaGraphNode_t nodes[2], from, to;
  size_t edges = 1;
  OK(cudaGraphCreate(&graph, 0));
  for (auto& node : nodes) OK(cudaGraphAddEmptyNode(&node, graph, nullptr, 0));
#if CUDART_VERSION < 13000
  OK(cudaGraphAddDependencies(graph, &nodes[1], &nodes[0], 1));
  OK(cudaGraphGetEdges(graph, &from, &to, &edges));
#else
  OK(cudaGraphAddDependencies(graph, &nodes[1], &nodes[0], nullptr, 1));
  OK(cudaGraphGetEdges(graph, &from, &to, nullptr, &edges));
#endif
  CHECK(edges == 1 && from == nodes[1] && to == nodes[0]);
  return failures != 0;
}
