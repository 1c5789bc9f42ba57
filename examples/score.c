/* Scores a CSV table without quoted cells, and prints each row's class and probabilities.
 *
 *     ffi/package build
 *     cc examples/score.c -Ibuild/include build/lib/libscorelet.a -o score
 *     ./score demo.slm < taiwan.csv
 */
#include <scorelet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_COLUMNS 1024
#define UNUSED ((size_t)-1)

static uint8_t bytes[16 << 20];
static char line[1 << 16];

static void check(scorelet_status status, const char *doing) {
    if (status != SCORELET_OK) {
        fprintf(stderr, "error while %s: %s\n", doing, scorelet_status_text(status));
        exit(1);
    }
}

static void *allocate(size_t size) {
    void *memory = malloc(size);
    if (!memory) exit(1);
    return memory;
}

/* Reads a line and cuts it at its commas. Returns the number of cells, or 0 at the end. */
static size_t read_cells(const char *cells[MOST_COLUMNS]) {
    size_t count = 0;
    if (!fgets(line, sizeof line, stdin)) return 0;
    line[strcspn(line, "\r\n")] = '\0';
    for (char *cell = line; cell && count < MOST_COLUMNS; count++) {
        cells[count] = cell;
        if ((cell = strchr(cell, ','))) *cell++ = '\0';
    }
    return count;
}

static void print_label(const scorelet_model *model, const char *before, size_t index) {
    scorelet_text label;
    check(scorelet_get_class(model, index, &label), "naming a class");
    printf("%s%.*s", before, (int)label.len, label.data);
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!file) {
        fprintf(stderr, "usage: score MODEL.slm < DATA.csv\n");
        return 2;
    }
    scorelet_model model;
    scorelet_info info;
    check(scorelet_open(&model, bytes, fread(bytes, 1, sizeof bytes, file)), "opening the model");
    check(scorelet_get_info(&model, &info), "opening the model");
    fclose(file);

    float *row = allocate(info.field_count * sizeof(float));
    float *probabilities = allocate(info.class_count * sizeof(float));
    void *workspace = allocate(info.workspace_bytes);

    const char *cells[MOST_COLUMNS];
    size_t fields[MOST_COLUMNS], found = 0, columns = read_cells(cells);
    for (size_t column = 0; column < columns; column++) {
        fields[column] = UNUSED;
        found += !scorelet_find_field(&model, cells[column], strlen(cells[column]), &fields[column]);
    }
    check(found == info.field_count ? SCORELET_OK : SCORELET_NOT_FOUND, "reading the header");
    printf("prediction");
    for (size_t index = 0; index < info.class_count; index++) print_label(&model, ",p_", index);

    for (size_t count; (count = read_cells(cells)) > 0;) {
        check(count == columns ? SCORELET_OK : SCORELET_BAD_LENGTH, "reading a row");
        for (size_t column = 0; column < columns; column++) {
            if (fields[column] == UNUSED) continue;
            check(scorelet_set_text(&model, row, info.field_count, fields[column], cells[column],
                                    strlen(cells[column])),
                  "reading a cell");
        }
        size_t best;
        check(scorelet_score(&model, row, info.field_count, workspace, info.workspace_bytes,
                             probabilities, info.class_count),
              "scoring");
        check(scorelet_most_likely(probabilities, info.class_count, &best), "scoring");
        print_label(&model, "\n", best);
        for (size_t index = 0; index < info.class_count; index++) printf(",%.9g", probabilities[index]);
    }
    printf("\n");
    free(row);
    free(probabilities);
    free(workspace);
    return 0;
}
