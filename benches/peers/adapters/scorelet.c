#include "adapter.h"
#include <scorelet.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_BYTES (64 << 20)
#define CHUNK 1024

static scorelet_model model;
static scorelet_info info;
static void *workspace;

int setup(const char *path) {
    uint8_t *bytes = aligned_alloc(64, MOST_BYTES);
    FILE *file = fopen(path, "rb");
    if (!file || scorelet_open(&model, bytes, fread(bytes, 1, MOST_BYTES, file))) return 1;
    scorelet_get_info(&model, &info);
    workspace = malloc(info.batch_workspace_bytes);
    return fclose(file);
}

float score_row(const float *row) {
    float probabilities[2];
    if (scorelet_score(&model, row, FIELDS, workspace, info.workspace_bytes, probabilities, 2)) abort();
    return probabilities[1];
}

void score_batch(const float *rows, size_t count, float *results) {
    static float probabilities[2 * CHUNK];
    for (size_t first = 0; first < count; first += CHUNK) {
        size_t size = count - first < CHUNK ? count - first : CHUNK;
        if (scorelet_score_batch(&model, rows + first * FIELDS, size * FIELDS, FIELDS, workspace,
                                 info.batch_workspace_bytes, probabilities, 2 * size))
            abort();
        for (size_t row = 0; row < size; row++) results[first + row] = probabilities[2 * row + 1];
    }
}
