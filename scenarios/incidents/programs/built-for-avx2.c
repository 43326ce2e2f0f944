// Holds one AVX2 function, as if built with -march=native on a newer login node.
// With an argument, it first asks what this CPU can do.
#include <immintrin.h>
#include <stdio.h>

__attribute__((target("avx2"), noinline)) static int twice(int number) {
  volatile __m256i lanes = _mm256_set1_epi32(number);
  return _mm256_extract_epi32(_mm256_add_epi32(lanes, lanes), 7);
}

int main(int argc, char **argv) {
  if (argc > 1 && !__builtin_cpu_supports("avx2")) {
    fprintf(stderr, "error: %s needs AVX2 instructions, which this CPU does not support\n", argv[0]);
    fprintf(stderr, "  help: build it on a compute node, or without -march=native\n");
    return 1;
  }
  volatile int number = 21;
  printf("%d\n", twice(number));
  return 0;
}
