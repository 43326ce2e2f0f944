#pragma once
#include <cuda.h>

#include <atomic>
#include <thread>
#include <vector>

#include "check.h"

inline const char* kernels_path;

// A context of its own, with the kernels loaded.
struct Gpu {
  CUcontext context;
  CUmodule module;

  explicit Gpu(int device = 0) {
    OK(cuInit(0));
    OK(cuCtxCreate(&context, nullptr, 0, device));
    OK(cuModuleLoad(&module, kernels_path));
  }
  ~Gpu() { cuCtxDestroy(context); }

  CUfunction operator[](const char* name) const {
    CUfunction function = nullptr;
    OK(cuModuleGetFunction(&function, module, name));
    return function;
  }
};

template <class... Arguments>
CUresult launch(CUfunction function, unsigned threads, CUstream stream, Arguments... arguments) {
  void* pointers[] = {&arguments..., nullptr};
  return cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, 0, stream, pointers, nullptr);
}

inline CUdeviceptr zeros(size_t count) {
  CUdeviceptr address = 0;
  OK(cuMemAlloc(&address, count * 4));
  OK(cuMemsetD32(address, 0, count));
  return address;
}

inline int peek(CUdeviceptr address) {
  int value = -1;
  OK(cuMemcpyDtoH(&value, address, 4));
  return value;
}

inline CUstream new_stream(unsigned flags) {
  CUstream stream = nullptr;
  OK(cuStreamCreate(&stream, flags));
  return stream;
}

// Holds a stream up until it is opened.
struct Gate {
  std::atomic<bool> is_open{false};

  explicit Gate(CUstream stream) {
    auto wait = [](void* gate) {
      while (!((Gate*)gate)->is_open) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    };
    OK(cuLaunchHostFunc(stream, wait, this));
  }
};
