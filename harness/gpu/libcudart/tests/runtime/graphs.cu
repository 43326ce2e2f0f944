// Usage: graphs CASE…. All but `freed` are safe on a real card.
#include <atomic>
#include <chrono>
#include <cooperative_groups.h>
#include <thread>

#include "../../../vgpu/tests/driver/check.h"

// Each launch appends a digit, so the number tells what ran and in which order.
__global__ void append(int* number, int digit) { *number = *number * 10 + digit; }
void append_seven(void* number) { *(int*)number = *(int*)number * 10 + 7; }

int* pinned() {
  int* number;
  OK(cudaMallocHost(&number, sizeof *number));
  *number = 0;
  return number;
}

cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream;
  OK(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

cudaEvent_t new_event() {
  cudaEvent_t event;
  OK(cudaEventCreate(&event));
  return event;
}

template <class Calls> cudaGraph_t capture(cudaStream_t stream, Calls calls) {
  cudaGraph_t graph;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  calls();
  OK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

cudaGraphExec_t instantiate(cudaGraph_t graph) {
  cudaGraphExec_t executable;
  OK(cudaGraphInstantiate(&executable, graph));
  return executable;
}

// What one launch makes of a number that starts at zero.
int run(cudaGraphExec_t executable, int* number) {
  *number = 0;
  OK(cudaGraphLaunch(executable, 0));
  OK(cudaStreamSynchronize(0));
  return *number;
}

CASE(by_hand) {
  int *number = pinned(), digit = 1;
  void* arguments[] = {&number, &digit};
  cudaKernelNodeParams kernel = {(void*)append, 1, 1, 0, arguments}, kept;
  cudaHostNodeParams host = {append_seven, number};
  cudaGraph_t graph, child, clone;
  cudaGraphNode_t last, first, inner, middle, found[4];
  OK(cudaGraphCreate(&graph, 0));
  OK(cudaGraphCreate(&child, 0));
  OK(cudaGraphAddKernelNode(&last, graph, nullptr, 0, &kernel));
  digit = 2;
  OK(cudaGraphAddKernelNode(&first, graph, nullptr, 0, &kernel));
  OK(cudaGraphAddHostNode(&inner, child, nullptr, 0, &host));
  OK(cudaGraphAddChildGraphNode(&middle, graph, &first, 1, child));
  OK(cudaGraphDestroy(child));
  OK(cudaGraphAddDependencies(graph, &middle, &last, nullptr, 1));
  EXPECT(cudaErrorInvalidValue, cudaGraphAddDependencies(graph, &middle, &last, nullptr, 1));
  size_t count = 4;
  OK(cudaGraphGetRootNodes(graph, found, &count));
  CHECK(count == 1 && found[0] == first && !found[3]);
  OK(cudaGraphKernelNodeGetParams(last, &kept));
  CHECK(kept.func == (void*)append && *(int*)kept.kernelParams[1] == 1);

  cudaGraphExec_t executable = instantiate(graph);
  EXPECT(271, run(executable, number));
  digit = 3;
  OK(cudaGraphKernelNodeSetParams(first, &kernel));
  OK(cudaGraphExecKernelNodeSetParams(executable, last, &kernel));
  EXPECT(273, run(executable, number));
  OK(cudaGraphNodeSetEnabled(executable, first, 0));
  EXPECT(73, run(executable, number));

  OK(cudaGraphClone(&clone, graph));
  OK(cudaGraphNodeFindInClone(found, last, clone));
  OK(cudaGraphDestroyNode(found[0]));
  EXPECT(37, run(instantiate(clone), number));
  OK(cudaGraphAddDependencies(graph, &last, &first, nullptr, 1));
  EXPECT(cudaErrorInvalidValue, cudaGraphInstantiate(&executable, graph));
}

CASE(captured) {
  int *number = pinned(), *scratch, start = 4;
  cudaStream_t main = new_stream(), side = new_stream();
  cudaEvent_t fork = new_event(), join = new_event(), done = new_event();
  cudaGraph_t graph = capture(main, [&] {
    OK(cudaMallocAsync(&scratch, 4, main));
    OK(cudaMemsetAsync(scratch, 0, 4, main));
    OK(cudaMemcpyAsync(scratch, &start, 1, cudaMemcpyDefault, main));
    OK(cudaEventRecord(fork, main));
    OK(cudaStreamWaitEvent(side, fork));
    append<<<1, 1, 0, side>>>(scratch, 5);
    OK(cudaEventRecord(join, side));
    OK(cudaStreamWaitEvent(main, join));
    OK(cudaMemcpyAsync(number, scratch, 4, cudaMemcpyDefault, main));
    OK(cudaFreeAsync(scratch, main));
    OK(cudaLaunchHostFunc(main, append_seven, number));
    OK(cudaEventRecordWithFlags(done, main, cudaEventRecordExternal));
    cudaStreamCaptureStatus status;
    size_t ends;
    const cudaGraphNode_t* nodes;
    OK(cudaStreamGetCaptureInfo(side, &status, nullptr, nullptr, &nodes, nullptr, &ends));
    CHECK(status == cudaStreamCaptureStatusActive && ends == 1);
  });
  OK(cudaDeviceSynchronize());
  EXPECT(0, *number);
  cudaGraphExec_t executable = instantiate(graph);
  OK(cudaGraphDestroy(graph));
  EXPECT(457, run(executable, number));
  start = 6;
  OK(cudaGraphLaunch(executable, side));
  OK(cudaGraphExecDestroy(executable));
  OK(cudaEventSynchronize(done));
  EXPECT(657, *number);
}

CASE(updated) {
  int* number = pinned();
  cudaStream_t stream = new_stream();
  auto digits = [&](std::initializer_list<int> digits) {
    return capture(stream, [&] { for (int digit : digits) append<<<1, 1, 0, stream>>>(number, digit); });
  };
  cudaGraphExec_t executable = instantiate(digits({1, 2}));
  cudaGraphExecUpdateResultInfo info;
  OK(cudaGraphExecUpdate(executable, digits({3, 4}), &info));
  EXPECT(34, run(executable, number));
  EXPECT(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(executable, digits({5}), &info));
  EXPECT(cudaGraphExecUpdateErrorTopologyChanged, info.result);
  cudaGraph_t other = capture(stream, [&] {
    append<<<1, 1, 0, stream>>>(number, 9);
    OK(cudaLaunchHostFunc(stream, append_seven, number));
  });
  EXPECT(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(executable, other, &info));
  EXPECT(cudaGraphExecUpdateErrorNodeTypeChanged, info.result);
  EXPECT(34, run(executable, number));
}

// Expects a call during a capture to give `error`, and the capture to be lost if it does.
#define DURING(mode, error, ...)                                                                 \
  do {                                                                                           \
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureMode##mode));                             \
    EXPECT(error, __VA_ARGS__);                                                                  \
    cudaError_t after = error == cudaSuccess ? cudaSuccess : cudaErrorStreamCaptureInvalidated;  \
    EXPECT(after, cudaMemsetAsync(number, 0, 4, stream));                                        \
    EXPECT(after, cudaStreamEndCapture(stream, &graph));                                         \
    EXPECT(after == cudaSuccess, graph != nullptr);                                              \
  } while (0)

CASE(illegal) {
  int* number = pinned();
  cudaStream_t stream = new_stream(cudaStreamDefault), other = new_stream();
  cudaEvent_t event = new_event(), earlier = new_event();
  cudaGraph_t graph;
  OK(cudaEventRecord(earlier, other));
  auto allocate = [] { void* memory; return cudaMalloc(&memory, 4); };
  auto elsewhere = [](auto call) {
    cudaError_t status;
    std::thread([&] { status = call(); }).join();
    return status;
  };
  const auto unsupported = cudaErrorStreamCaptureUnsupported;
  DURING(Global, unsupported, allocate());
  DURING(Global, unsupported, elsewhere(allocate));
  DURING(ThreadLocal, unsupported, allocate());
  DURING(ThreadLocal, cudaSuccess, elsewhere(allocate));
  DURING(Relaxed, cudaSuccess, allocate());
  DURING(Relaxed, unsupported, cudaStreamSynchronize(stream));
  DURING(Relaxed, unsupported, cudaDeviceSynchronize());
  DURING(Relaxed, cudaErrorStreamCaptureImplicit, cudaMemsetAsync(number, 0, 4, cudaStreamLegacy));
  DURING(Relaxed, cudaErrorCapturedEvent, (cudaEventRecord(event, stream), cudaEventQuery(event)));
  DURING(Relaxed, cudaErrorStreamCaptureIsolation, cudaStreamWaitEvent(stream, earlier));
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  OK(cudaThreadExchangeStreamCaptureMode(&mode));
  DURING(Global, cudaSuccess, allocate());
  OK(cudaThreadExchangeStreamCaptureMode(&mode));

  mode = cudaStreamCaptureModeGlobal;
  EXPECT(unsupported, cudaStreamBeginCapture(cudaStreamLegacy, mode));
  EXPECT(cudaErrorIllegalState, cudaStreamEndCapture(stream, &graph));
  OK(cudaStreamBeginCapture(stream, mode));
  EXPECT(cudaErrorIllegalState, cudaStreamBeginCapture(stream, mode));
  OK(cudaEventRecord(event, stream));
  OK(cudaStreamWaitEvent(other, event));
  append<<<1, 1, 0, other>>>(number, 1);
  EXPECT(cudaErrorStreamCaptureUnjoined, cudaStreamEndCapture(stream, &graph));
  OK(cudaStreamBeginCapture(stream, mode));
  EXPECT(cudaErrorStreamCaptureWrongThread, elsewhere([&] { return cudaStreamEndCapture(stream, &graph); }));
}

__global__ void append_together(int* number, int digit) {
  cooperative_groups::this_grid().sync();
  if (blockIdx.x == 0) *number = *number * 10 + digit;
}

CASE(cooperative) {
  int *number = pinned(), digit = 1;
  void* arguments[] = {&number, &digit};
  cudaStream_t stream = new_stream();
  cudaGraph_t graph =
      capture(stream, [&] { OK(cudaLaunchCooperativeKernel((void*)append_together, 2, 1, arguments, 0, stream)); });
  cudaGraphExec_t executable = instantiate(graph);
  cudaGraphNode_t node;
  size_t count = 1;
  OK(cudaGraphGetNodes(graph, &node, &count));
  cudaKernelNodeParams kernel = {(void*)append_together, 2, 1, 0, arguments};
  digit = 2;
  OK(cudaGraphExecKernelNodeSetParams(executable, node, &kernel));
  digit = 3;
  OK(cudaGraphKernelNodeSetParams(node, &kernel));
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaGraphLaunch(instantiate(graph), stream));
  OK(cudaStreamSynchronize(stream));
  EXPECT(23, *number);
}

CASE(reused) {
  cudaStream_t stream = new_stream();
  void *first, *second, *third;
  capture(stream, [&] {
    OK(cudaMallocAsync(&first, 1 << 20, stream));
    OK(cudaFreeAsync(first, stream));
    OK(cudaMallocAsync(&second, 1 << 20, stream));
    OK(cudaMallocAsync(&third, 1 << 20, stream));
    OK(cudaFreeAsync(second, stream));
    OK(cudaFreeAsync(third, stream));
  });
  EXPECT(true, second == first && third != first);
}

CASE(user_objects) {
  static std::atomic<int> destroyed;
  auto count_after = [](int milliseconds) {
    while (milliseconds-- && !destroyed) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return destroyed.load();
  };
  cudaUserObject_t object;
  cudaGraph_t graph;
  OK(cudaGraphCreate(&graph, 0));
  OK(cudaUserObjectCreate(&object, nullptr, [](void*) { destroyed++; }, 1, cudaUserObjectNoDestructorSync));
  OK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
  cudaGraphExec_t executable = instantiate(graph);
  OK(cudaGraphDestroy(graph));
  EXPECT(0, count_after(20));
  OK(cudaGraphExecDestroy(executable));
  EXPECT(1, count_after(60000));
}

CASE(freed) {
  void* memory;
  OK(cudaMalloc(&memory, 4));
  cudaStream_t stream = new_stream();
  cudaGraphExec_t executable = instantiate(capture(stream, [&] { OK(cudaMemsetAsync(memory, 0, 4, stream)); }));
  OK(cudaFree(memory));
  OK(cudaGraphLaunch(executable, stream));
  EXPECT(cudaErrorIllegalAddress, cudaStreamSynchronize(stream));
}

int main(int, char** arguments) { return run_cases(arguments + 1); }
