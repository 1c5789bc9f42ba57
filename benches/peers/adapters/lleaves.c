/* Calls the code that lleaves has compiled in this process. `setup` gets its address. */
#include "adapter.h"

static void (*forest)(const float *rows, float *results, int first, int end);

int setup(const char *address) {
    forest = (__typeof__(forest))strtoull(address, NULL, 10);
    return forest == NULL;
}

void score_row(const float *row, float *result) {
    memset(result, 0, OUTPUTS * sizeof(float));
    forest(row, result, 0, 1);
}

void score_batch(const float *rows, float *results) {
    memset(results, 0, BATCH * OUTPUTS * sizeof(float));
    forest(rows, results, 0, BATCH);
}
