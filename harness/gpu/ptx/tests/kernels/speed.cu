// Times kernels against the same functions on one host core. Run by `cargo bench`.
#include <time.h>

#include "program.cuh"

struct alignas(16) Body {
  float x, y, z, mass;
};

template <class T> BOTH inline void attract(Body own, Body other, T (&sum)[3]) {
  T dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
  T inverse = T(1) / sqrt(dx * dx + dy * dy + dz * dz + T(0.01));
  T strength = other.mass * inverse * inverse * inverse;
  sum[0] += dx * strength, sum[1] += dy * strength, sum[2] += dz * strength;
}

template <class T> BOTH inline void pull(int i, int n, const Body *bodies, T *forces) {
  Body own = bodies[i];
  T sum[3] = {};
  for (int j = 0; j < n; ++j) attract(own, bodies[j], sum);
  forces[3 * i] = sum[0], forces[3 * i + 1] = sum[1], forces[3 * i + 2] = sum[2];
}

BOTH inline u32 hash32(u32 x, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    x = (x ^ x >> 16) * 0x7feb352d;
    x = (x ^ x >> 15) * 0x846ca68b + round;
  }
  return x;
}

BOTH inline u64 hash64(u64 x) {
  x = (x + 0x9e3779b97f4a7c15) * 3;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

BOTH inline double row_product(int row, const int *starts, const int *columns, const double *values, const double *x) {
  double sum = 0;
  for (int at = starts[row]; at < starts[row + 1]; ++at) sum += values[at] * x[columns[at]];
  return sum;
}

BOTH inline void relax(int x, int y, int z, int n, const double *in, double *out) {
  if (x < 1 || y < 1 || z < 1 || x >= n - 1 || y >= n - 1 || z >= n - 1) return;
  int i = (z * n + y) * n + x;
  out[i] = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n] - 6 * in[i];
}

BOTH inline int escape(int x, int y, int n, int limit) {
  float cr = x * 3.f / n - 2, ci = y * 3.f / n - 1.5f, r = 0, i = 0;
  int steps = 0;
  for (; steps < limit && r * r + i * i < 4; ++steps) {
    float next = r * r - i * i + cr;
    i = 2 * r * i + ci, r = next;
  }
  return steps;
}

BOTH inline int collatz(u64 n) {
  int steps = 0;
  for (; n > 1; ++steps) n = n % 2 ? 3 * n + 1 : n / 2;
  return steps;
}

#ifdef __CUDACC__
#define AXIS(a) int(blockIdx.a * blockDim.a + threadIdx.a)
#define EACH(i, n) if (int i = AXIS(x); i < n)

KERNEL nothing() {}
KERNEL n_body(int n, const Body *bodies, float *forces) { EACH(i, n) pull(i, n, bodies, forces); }
KERNEL n_body_double(int n, const Body *bodies, double *forces) { EACH(i, n) pull(i, n, bodies, forces); }
KERNEL n_body_tiled(int n, const Body *bodies, float *forces) {
  __shared__ Body tile[256];
  Body own = bodies[AXIS(x)];
  float sum[3] = {};
  for (int start = 0; start < n; start += 256) {
    tile[threadIdx.x] = bodies[start + threadIdx.x];
    __syncthreads();
    for (Body other : tile) attract(own, other, sum);
    __syncthreads();
  }
  for (int axis = 0; axis < 3; ++axis) forces[3 * AXIS(x) + axis] = sum[axis];
}
KERNEL hash_rounds(int n, int rounds, u32 *out) { EACH(i, n) out[i] = hash32(i, rounds); }
KERNEL hash_once(int n, u64 *out) { EACH(i, n) out[i] = hash64(i); }
KERNEL product(int n, const int *starts, const int *columns, const double *values, const double *x, double *y) {
  EACH(row, n) y[row] = row_product(row, starts, columns, values, x);
}
KERNEL stencil(int n, const double *in, double *out) { relax(AXIS(x), AXIS(y), AXIS(z), n, in, out); }
KERNEL stencil_flat(int n, const double *in, double *out) {
  EACH(i, n * n * n) relax(i % n, i / n % n, i / (n * n), n, in, out);
}
KERNEL mandelbrot(int n, int limit, int *out) { out[AXIS(y) * n + AXIS(x)] = escape(AXIS(x), AXIS(y), n, limit); }
KERNEL hailstones(int n, int *out) { EACH(i, n) out[i] = collatz(i); }
#endif

// Sizes that the host's compiler cannot fold, since the device's cannot.
static int opaque(int value) {
  volatile int copy = value;
  return copy;
}

// The best of at least five runs and 0.3 seconds.
template <class F> __attribute__((noinline)) double best_seconds(F work) {
  auto now = [] {
    timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
  };
  double best = INFINITY, begin = now();
  for (int runs = 0; runs < 5 || now() - begin < 0.3; ++runs) {
    double start = now();
    work();
    best = fmin(best, now() - start);
  }
  return best;
}

// Each side fills its own array. `strays` results may differ, where a fused multiply-add matters.
template <class T, class Host, class Device>
void compare(const char *name, int bar, int count, int strays, Host host, Device device) {
  if (const char *only = getenv("ONLY"); only && !strstr(name, only)) return;
  T *expected = allocate<T>(count), *actual = allocate<T>(count);
  double on_host = best_seconds([&] { host(expected); }), on_device = best_seconds([&] { device(actual); });
  int differing = 0;
  for (int i = 0; i < count; ++i) {
    double error = fabs(double(actual[i]) - double(expected[i]));
    differing += T(0.5) == 0 ? actual[i] != expected[i] : !(error <= 1e-2 * (1 + fabs(double(expected[i]))));
  }
  CHECK(differing <= strays, "%s: %d results differ", name, differing);
  double ratio = on_device / on_host;
  printf("%-34s %9.3f ms %9.3f ms %6.2fx  bar %dx\n", name, on_host * 1e3, on_device * 1e3, ratio, bar);
  CHECK(ratio <= bar, "%s is over its bar", name);
}

static void arithmetic() {
  int n = opaque(4096), rounds = opaque(16), items = opaque(1 << 20);
  Body *bodies = allocate<Body>(n);
  for (int i = 0; i < n; ++i) {
    auto random = [&](int k) { return hash32(4 * i + k, 2) / 4e8f; };
    bodies[i] = {random(0), random(1), random(2), random(3)};
  }
  auto all_pairs = [=](auto *forces) { for (int i = 0; i < n; ++i) pull(i, n, bodies, forces); };
  compare<float>("N-body, 4,096, single", 3, 3 * n, 0, all_pairs,
                 [=](float *forces) { LAUNCH(n_body, line(n / 256, 256), n, bodies, forces); });
  compare<float>("N-body, 4,096, single, tiled", 3, 3 * n, 0, all_pairs,
                 [=](float *forces) { LAUNCH(n_body_tiled, line(n / 256, 256), n, bodies, forces); });
  compare<double>("N-body, 4,096, double", 3, 3 * n, 0, all_pairs,
                  [=](double *forces) { LAUNCH(n_body_double, line(n / 256, 256), n, bodies, forces); });
  compare<u32>("hash, 32 bits, 16 rounds", 3, items, 0,
               [=](u32 *out) { for (int i = 0; i < items; ++i) out[i] = hash32(i, rounds); },
               [=](u32 *out) { LAUNCH(hash_rounds, line(items / 256, 256), items, rounds, out); });
  compare<u64>("hash, 64 bits, 1 round", 3, items, 0,
               [=](u64 *out) { for (int i = 0; i < items; ++i) out[i] = hash64(i); },
               [=](u64 *out) { LAUNCH(hash_once, line(items / 256, 256), items, out); });
}

// `column(row, k)` is negative where a row has no `k`th entry.
template <class F> void sparse(const char *name, int rows, int most, F column) {
  int *starts = allocate<int>(rows + 1), *columns = allocate<int>(rows * most), count = 0;
  double *values = allocate<double>(rows * most), *x = allocate<double>(rows);
  for (int row = 0; row < rows; ++row) {
    for (int k = 0; k < most; ++k) {
      if (int at = column(row, k); at >= 0 && at < rows) columns[count] = at, values[count++] = k + 1;
    }
    starts[row + 1] = count, x[row] = row % 17;
  }
  compare<double>(name, 6, rows, 0,
                  [=](double *y) { for (int row = 0; row < rows; ++row) y[row] = row_product(row, starts, columns, values, x); },
                  [=](double *y) { LAUNCH(product, line(rows / 256, 256), rows, starts, columns, values, x, y); });
}

static void gathers() {
  int n = opaque(64), cells = n * n * n;
  sparse("CSR product, Poisson 64^3", cells, 7, [=](int row, int k) {
    int stride = k % 3 == 0 ? 1 : k % 3 == 1 ? n : n * n, step = k == 6 ? 0 : k < 3 ? -1 : 1;
    int moved = row / stride % n + step;
    return moved < 0 || moved >= n ? -1 : row + step * stride;
  });
  sparse("CSR product, random rows of 1-16", cells, 16,
         [=](int row, int k) { return k > int(hash32(row, 2) % 16) ? -1 : int(hash32(row * 16 + k, 2) % cells); });

  double *in = allocate<double>(cells);
  for (int i = 0; i < cells; ++i) in[i] = hash32(i, 2) % 100;
  auto sweep = [=](double *out) {
    for (int z = 0; z < n; ++z)
      for (int y = 0; y < n; ++y)
        for (int x = 0; x < n; ++x) relax(x, y, z, n, in, out);
  };
  compare<double>("stencil 64^3, blocks of 32x4x2", 6, cells, 0, sweep,
                  [=](double *out) { LAUNCH(stencil, Shape{{2, 16, 32}, {32, 4, 2}}, n, in, out); });
  compare<double>("stencil 64^3, blocks of 8x8x8", 6, cells, 0, sweep,
                  [=](double *out) { LAUNCH(stencil, Shape{{8, 8, 8}, {8, 8, 8}}, n, in, out); });
  compare<double>("stencil 64^3, blocks of 64", 6, cells, 0, sweep,
                  [=](double *out) { LAUNCH(stencil, Shape{{1, 64, 64}, {64, 1, 1}}, n, in, out); });
  compare<double>("stencil 64^3, flat index", 6, cells, 0, sweep,
                  [=](double *out) { LAUNCH(stencil_flat, line(cells / 256, 256), n, in, out); });
}

static void divergent_loops() {
  int n = opaque(1024), limit = opaque(256), numbers = opaque(1 << 17);
  compare<int>("Mandelbrot 1024^2, 256 steps", 6, n * n, n * n / 100,
               [=](int *out) { for (int i = 0; i < n * n; ++i) out[i] = escape(i % n, i / n, n, limit); },
               [=](int *out) { LAUNCH(mandelbrot, Shape{{64, 64, 1}, {16, 16, 1}}, n, limit, out); });
  compare<int>("Collatz, 2^17 numbers", 6, numbers, 0,
               [=](int *out) { for (int i = 0; i < numbers; ++i) out[i] = collatz(i); },
               [=](int *out) { LAUNCH(hailstones, line(numbers / 256, 256), numbers, out); });
}

static void run() {
  printf("%-34s %12s %12s %7s\n", "", "host core", "device", "ratio");
  arithmetic();
  gathers();
  divergent_loops();
  if (getenv("ONLY")) return;
  double empty = best_seconds([] { for (int i = 0; i < 1000; ++i) LAUNCH(nothing, line(1, 256)); }) * 1e3;
  printf("empty launch: %.2f us (bar 20 us)\n", empty);
  CHECK(empty < 20, "an empty launch is over its bar");
}
