cmake_minimum_required(VERSION 3.22)

project(solver LANGUAGES CUDA)

add_executable(solver solver.cu)

enable_testing()
include(Shakedown.cmake)
shakedown_add_tests(solver scenarios)
