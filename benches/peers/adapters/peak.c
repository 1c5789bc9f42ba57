/* As many independent fused multiply-adds as the core can issue. Returns how many it did. */
#ifdef __AVX512F__
#define LANES 16
#else
#define LANES 8
#endif
#define CHAINS 12
#define STEPS 2000000

typedef float Vector __attribute__((vector_size(4 * LANES)));
volatile float seed = 0.5f, sink;

long peak(void) {
    Vector sums[CHAINS], factor = {0};
    factor += seed;
    for (int chain = 0; chain < CHAINS; chain++) sums[chain] = factor + seed;
    for (long step = 0; step < STEPS; step++) {
#pragma GCC unroll 12
        for (int chain = 0; chain < CHAINS; chain++) sums[chain] = sums[chain] * factor + factor;
    }
    for (int chain = 0; chain < CHAINS; chain++) sink = sums[chain][0] + sums[chain][LANES - 1];
    return (long)STEPS * CHAINS * LANES;
}
