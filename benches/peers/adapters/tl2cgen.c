/* One translation unit with the generated model, so that the compiler can inline across them. */
#include "adapter.h"
#include "main.c"

int setup(const char *unused) { return unused == NULL; }

float score_row(const float *row) {
    union Entry entries[FIELDS];
    double results[2] = {0, 0};
    for (int field = 0; field < FIELDS; field++) entries[field].fvalue = row[field];
    predict(entries, 0, results);
    return (float)results[MAX_N_CLASS - 1];
}
