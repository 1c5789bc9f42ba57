/* One translation unit with the generated model, so that the compiler can inline across them. */
#include "adapter.h"
#include "main.c"

int setup(const char *unused) { return unused == NULL; }

void score_row(const float *row, float *result) {
    union Entry entries[FIELDS];
    __typeof__(entries[0].fvalue) sums[MAX_N_CLASS] = {0};
    for (int field = 0; field < FIELDS; field++) {
        entries[field].fvalue = row[field];
        if (GAPS && isnan(row[field])) entries[field].missing = -1;
    }
    predict(entries, 0, sums);
    KEEP(result, sums, 1, MAX_N_CLASS);
}
