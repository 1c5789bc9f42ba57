/* What each contestant implements. A row is FIELDS floats, and its result is OUTPUTS of them: the
   second class's probability, or with more classes every one's. */
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define CLASSES (OUTPUTS == 1 ? 2 : OUTPUTS)
/* Peers are fastest on batches that stay in the cache. A race has a whole number of them. */
#define BATCH 500

int setup(const char *model);
void score_row(const float *row, float *result);
/* Scores BATCH rows. A contestant that has no such call leaves it out. */
void score_batch(const float *rows, float *results) __attribute__((weak));

/* The loops are here, in C, so that no Python call is timed. */
void one_by_one(const float *rows, size_t count, float *results) {
    for (size_t row = 0; row < count; row++) score_row(rows + row * FIELDS, results + row * OUTPUTS);
}

void in_batches(const float *rows, size_t count, float *results) {
    void (*volatile batch)(const float *, float *) = score_batch;
    if (!batch) return one_by_one(rows, count, results);
    for (size_t row = 0; row < count; row += BATCH) batch(rows + row * FIELDS, results + row * OUTPUTS);
}

/* Copies the last OUTPUTS of each row's `width` values. */
#define KEEP(results, values, count, width)              \
    for (size_t row_ = 0; row_ < (count); row_++)        \
        for (int at_ = 0; at_ < OUTPUTS; at_++)          \
    (results)[row_ * OUTPUTS + at_] = (float)(values)[(row_ + 1) * (width) - OUTPUTS + at_]
