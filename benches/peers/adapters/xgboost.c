/* XGBoost's C API, predicting in place. The wheel has no header. */
#include "adapter.h"
#include <stdint.h>
#include <stdio.h>

int XGBoosterCreate(const void *, uint64_t, void **);
int XGBoosterLoadModel(void *, const char *);
int XGBoosterSetParam(void *, const char *, const char *);
int XGProxyDMatrixCreate(void **);
int XGBoosterPredictFromDense(void *, const char *, const char *, void *, const uint64_t **, uint64_t *,
                              const float **);

static void *booster, *proxy;

int setup(const char *path) {
    return XGBoosterCreate(NULL, 0, &booster) || XGBoosterLoadModel(booster, path) ||
           XGBoosterSetParam(booster, "nthread", "1") || XGProxyDMatrixCreate(&proxy);
}

static void run(const float *rows, size_t count, float *results) {
    const char *options = "{\"type\":0,\"training\":false,\"iteration_begin\":0,\"iteration_end\":0,"
                          "\"strict_shape\":false,\"missing\":NaN,\"cache_id\":0}";
    char array[160];
    const uint64_t *shape;
    uint64_t dimensions;
    const float *found;
    snprintf(array, sizeof array, "{\"data\":[%zu,true],\"shape\":[%zu,%d],\"typestr\":\"<f4\",\"version\":3}",
             (size_t)rows, count, FIELDS);
    if (XGBoosterPredictFromDense(booster, array, options, proxy, &shape, &dimensions, &found)) abort();
    KEEP(results, found, count, OUTPUTS);
}

void score_row(const float *row, float *result) { run(row, 1, result); }

void score_batch(const float *rows, float *results) { run(rows, BATCH, results); }
