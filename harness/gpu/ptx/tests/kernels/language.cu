// C++ control flow, calls and memory, with every lane on its own path.
#include "functions.cuh"

SAME(nested_loops) {
  u64 sum = 0;
  for (u32 i = 0; i < a % 9; ++i) {
    if (b >> i & 1) continue;
    for (u32 j = i; j < c % 13; ++j) {
      sum = mix(sum, j);
      if (sum % 7 == 0) break;
      if (sum % 31 == 0) return ~sum;
    }
  }
  return sum;
}

SAME(irreducible_loop) {
  int fuel = c % 20;
  if (a & 1) goto second;
first:
  a = mix(a, b);
second:
  b = mix(b, a);
  if (--fuel > 0) {
    if (b & 4) goto first;
    goto second;
  }
  return a ^ b;
}

SAME(state_machine) {
  for (int step = 0; step < 12; ++step, c /= 11) {
    switch (c % 11) {
      case 0: a += b; break;
      case 1: a ^= b >> 3;  // and on
      case 2: b *= 5; break;
      case 3: continue;
      case 4: return a;
      case 5: b -= a; break;
      case 6: a = a << 1 | 1; break;
      case 7: a /= 3; break;
      default: { u64 old = a; a = b, b = old; }
    }
    a = mix(a, step);
  }
  return digest(a, b);
}

BOTH __noinline__ u32 fibonacci(u32 n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

// Each call has an array on the stack, and reads its caller's.
BOTH __noinline__ u64 descend(int depth, const u64 *above) {
  u64 own[3];
  for (int i = 0; i < 3; ++i) own[i] = mix(above[(i + depth) % 3], depth);
  return depth == 0 ? own[own[0] % 3] : mix(descend(depth - 1, own), own[depth % 3]);
}

SAME(recursion) {
  u64 start[] = {a, b, c};
  return digest(fibonacci(a % 9), descend(b % 6, start));
}

BOTH __noinline__ u64 twice(u64 x) { return 2 * x; }
BOTH __noinline__ u64 halve(u64 x) { return x / 2; }
BOTH __noinline__ u64 scramble(u64 x) { return mix(x, fibonacci(x % 5)); }

SAME(function_pointers) {
  u64 (*volatile table[])(u64) = {twice, halve, scramble};
  return table[b % 3](table[c % 3](a));
}

struct Animal {
  BOTH virtual u64 speak(u64 x) const { return x + 1; }
};
struct Parrot : Animal {
  u64 word;
  BOTH u64 speak(u64 x) const override { return mix(x, word); }
};

SAME(virtual_calls) {
  Animal animal;
  Parrot parrot;
  parrot.word = c;
  const Animal *volatile chosen = b & 2 ? &animal : &parrot;
  return chosen->speak(a);
}

struct Mixed {
  signed char tag;
  short small[3];
  float single;
  double wide;
  unsigned char bytes[7];
};

BOTH __noinline__ Mixed revise(Mixed value, int at, bool flag, signed char delta) {
  value.small[at % 3] += delta, value.bytes[at % 7] ^= value.tag;
  value.wide = flag ? value.single : -value.wide;
  return value;
}

SAME(structs_by_value) {
  Mixed in = {(signed char)a, {short(a), short(b), short(c)}, float(b), double(c), {1, 2, (unsigned char)b}};
  Mixed out = revise(in, c % 21, a & 8, b >> 8);
  return digest(i64(out.tag), i64(out.small[0]), out.small[1], out.small[2], out.single, out.wide, out.bytes[a % 7], in.small[1]);
}

template <class T> BOTH u64 sorted(u64 seed) {
  T items[11];
  for (T &item : items) item = T((seed = mix(seed, 1)) >> 20);
  for (int i = 1; i < 11; ++i)
    for (int j = i; j > 0 && items[j] < items[j - 1]; --j) {
      T moved = items[j];
      items[j] = items[j - 1], items[j - 1] = moved;
    }
  return digest(i64(items[0]), items[seed % 11], items[10]);
}

SAME(local_arrays) { return digest(sorted<signed char>(a), sorted<short>(b), sorted<u32>(c), sorted<i64>(a ^ b)); }

SAME(stack_allocation) {
  u32 count = a % 20 + 1;
  u64 *items = (u64 *)alloca(count * sizeof(u64) + 16);
  for (u32 i = 0; i < count + 2; ++i) items[i] = mix(b, i);
  return mix(descend(2, items), items[c % count]);
}

#ifdef __CUDA_ARCH__
#define CONSTANT __constant__
#define GLOBAL __device__
#else
#define CONSTANT static
#define GLOBAL static
#endif

struct __attribute__((packed)) Unaligned {
  char tag;
  const short *pointer;
};

CONSTANT double weights[5] = {0.5, -1.25, 3e100};
GLOBAL short primes[2][3] = {{2, 3, 5}, {7, -11}};
GLOBAL const short *middle = &primes[0][2];
GLOBAL Unaligned unaligned = {1, &primes[1][0]};
GLOBAL const char *names[] = {"alpha", "gamma"};

SAME(initialised_variables) {
  return digest(weights[a % 5], i64(primes[b % 2][c % 3]), *middle, unaligned.pointer[a % 2], names[b % 2][c % 6]);
}

// One load whose lanes point into different spaces.
SAME(generic_pointers) {
  short own[2] = {short(a), short(b)};
  const short *volatile pointer = c % 3 == 0 ? own : c % 3 == 1 ? primes[0] : primes[1];
  return pointer[a % 2];
}
