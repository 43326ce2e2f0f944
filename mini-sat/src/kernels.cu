// Tests each shared clause against 32 recent assignments of every solver thread at once.
//
// A literal is twice its variable, plus one if negated. Bit k of `falsified[literal]` is set if
// the literal was false in assignment k; each thread has `literals` such words. A clause fills
// a slot of `width` words, or ends at a negative one.
//
// Bit t of `wanted[clause]` is set if, in some assignment of thread t, the clause would have
// implied a literal or been in conflict.
extern "C" __global__ void test_clauses(unsigned clauses, unsigned width, const int *pool,
                                        unsigned threads, unsigned literals,
                                        const unsigned *falsified, unsigned *wanted,
                                        unsigned long long *progress) {
  unsigned clause = blockIdx.x * blockDim.x + threadIdx.x;
  if (clause >= clauses) return;
  const int *slot = pool + (size_t)clause * width;

  unsigned found = 0;
  for (unsigned thread = 0; thread < threads; thread++, falsified += literals) {
    unsigned all_false = ~0u, one_open = 0;
    for (unsigned i = 0; i < width && slot[i] >= 0 && (all_false | one_open); i++) {
      unsigned is_false = falsified[slot[i]], is_true = falsified[slot[i] ^ 1];
      one_open = (one_open & is_false) | (all_false & ~(is_false | is_true));
      all_false &= is_false;
    }
    if (all_false | one_open) found |= 1u << thread;
  }
  wanted[clause] = found;
  if (progress) atomicAdd(progress, 1ULL);
}
