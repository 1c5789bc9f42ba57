/* LightGBM's C API, with its fast path for single rows. The wheel has no header. */
#include "adapter.h"
#include <stdint.h>

int LGBM_BoosterCreateFromModelfile(const char *, int *, void **);
int LGBM_BoosterPredictForMatSingleRowFastInit(void *, int, int, int, int, int32_t, const char *, void **);
int LGBM_BoosterPredictForMatSingleRowFast(void *, const void *, int64_t *, double *);
int LGBM_BoosterPredictForMat(void *, const void *, int, int32_t, int32_t, int, int, int, int,
                              const char *, int64_t *, double *);

static void *booster, *fast;
static double found[BATCH * OUTPUTS];
static int64_t length;

int setup(const char *path) {
    int rounds;
    return LGBM_BoosterCreateFromModelfile(path, &rounds, &booster) ||
           LGBM_BoosterPredictForMatSingleRowFastInit(booster, 0, 0, -1, 0, FIELDS, "num_threads=1", &fast);
}

void score_row(const float *row, float *result) {
    if (LGBM_BoosterPredictForMatSingleRowFast(fast, row, &length, found)) abort();
    KEEP(result, found, 1, OUTPUTS);
}

void score_batch(const float *rows, float *results) {
    if (LGBM_BoosterPredictForMat(booster, rows, 0, BATCH, FIELDS, 1, 0, 0, -1, "num_threads=1", &length, found))
        abort();
    KEEP(results, found, BATCH, OUTPUTS);
}
