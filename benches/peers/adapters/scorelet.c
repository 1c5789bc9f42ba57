#include "adapter.h"
#include <scorelet.h>
#include <stdio.h>
#include <sys/stat.h>

static scorelet_model model;
static scorelet_info info;
static void *workspace;

int setup(const char *path) {
    struct stat status;
    FILE *file = fopen(path, "rb");
    if (!file || stat(path, &status)) return 1;
    uint8_t *bytes = aligned_alloc(64, (status.st_size + 63) / 64 * 64);
    if (scorelet_open(&model, bytes, fread(bytes, 1, status.st_size, file))) return 1;
    scorelet_get_info(&model, &info);
    workspace = malloc(info.batch_workspace_bytes);
    return fclose(file);
}

void score_row(const float *row, float *result) {
    float both[2], *found = OUTPUTS == 1 ? both : result;
    if (scorelet_score(&model, row, FIELDS, workspace, info.workspace_bytes, found, CLASSES)) abort();
    if (OUTPUTS == 1) *result = both[1];
}

void score_batch(const float *rows, float *results) {
    float both[2 * BATCH], *found = OUTPUTS == 1 ? both : results;
    if (scorelet_score_batch(&model, rows, BATCH * FIELDS, FIELDS, workspace, info.batch_workspace_bytes, found,
                             BATCH * CLASSES))
        abort();
    if (OUTPUTS == 1) KEEP(results, both, BATCH, 2);
}
