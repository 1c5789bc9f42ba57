/* Scores the first ROWS rows, alone or in a batch: `counted MODEL ROWS single|batch < rows.bin`.
 * Two runs with different ROWS differ by just the instructions of scoring. */
#include <scorelet.h>
#include <stdio.h>
#include <stdlib.h>

static __attribute__((aligned(64))) uint8_t bytes[1 << 22], workspace[1 << 20];
static float rows[FIELDS * 1024], scores[2 * 1024];

int main(int argc, char **argv) {
    scorelet_model model;
    if (argc != 4 || !fread(rows, 1, sizeof rows, stdin)) return 1;
    int status = scorelet_open(&model, bytes, fread(bytes, 1, sizeof bytes, fopen(argv[1], "rb")));
    size_t count = atoi(argv[2]);
    if (argv[3][0] == 'b')
        return scorelet_score_batch(&model, rows, count * FIELDS, FIELDS, workspace, sizeof workspace, scores, 2 * count);
    for (size_t row = 0; row < count; row++)
        status |= scorelet_score(&model, rows + row * FIELDS, FIELDS, workspace, sizeof workspace, scores, 2);
    return status;
}
