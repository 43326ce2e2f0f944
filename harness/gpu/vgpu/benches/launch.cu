// Times an empty launch with its synchronisation, on whatever driver the loader finds.
//
//   nvcc -O2 harness/gpu/vgpu/benches/launch.cu -o launch && shakedown exec -- ./launch
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

__global__ void empty() {}

int main() {
  constexpr int batches = 21, launches = 2000;
  std::vector<double> means;
  for (int batch = 0; batch < batches; batch++) {
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < launches; i++) {
      empty<<<1, 1>>>();
      cudaDeviceSynchronize();
    }
    std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
    means.push_back(time.count() / launches);
  }
  if (cudaError_t error = cudaGetLastError()) {
    fprintf(stderr, "%s\n", cudaGetErrorString(error));
    return 1;
  }
  std::sort(means.begin(), means.end());
  printf("launch and sync: %.2f us (median of %d batches of %d; %.2f to %.2f)\n",
         means[batches / 2], batches, launches, means.front(), means.back());
}
