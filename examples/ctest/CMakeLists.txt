cmake_minimum_required(VERSION 3.22)

# The virtual GPU needs the shared runtime, and PTX in the device code.
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
set(CMAKE_CUDA_ARCHITECTURES 75)
project(solver LANGUAGES CUDA)

add_executable(solver solver.cu)

enable_testing()
include(Shakedown.cmake)
shakedown_add_tests(solver scenarios)
