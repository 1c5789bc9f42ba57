/* What each contestant implements. A row is FIELDS floats, and its result is one probability. */
#include <stddef.h>

int setup(const char *model);
float score_row(const float *row);

/* The loop is here, in C, so that no Python call is timed. */
void score_rows(const float *rows, size_t count, float *results) {
    for (size_t row = 0; row < count; row++) results[row] = score_row(rows + row * FIELDS);
}
