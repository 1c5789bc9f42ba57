/* Gives points, a decision and reasons for each line of standard input, and counts drift.
 * A line holds the model's fields in order, with commas between them.
 *
 *   decide MODEL.slm DRIFT_FILE < applicants
 */
#include <scorelet.h>
#include <stdio.h>
#include <string.h>

#define CHECK(call) do { \
        scorelet_status status = (call); \
        if (status) return fprintf(stderr, "%s\n", scorelet_status_text(status)), 1; \
    } while (0)

enum { MOST_FIELDS = 100, REASONS = 2 };
static uint8_t bytes[1 << 20], workspace[1 << 16], drift[1 << 14];

int main(int count, char **arguments) {
    FILE *file = count == 3 ? fopen(arguments[1], "rb") : NULL;
    if (!file) return fprintf(stderr, "usage: decide MODEL.slm DRIFT_FILE < LINES\n"), 2;
    size_t length = fread(bytes, 1, sizeof bytes, file);
    fclose(file);

    scorelet_model model;
    scorelet_info info;
    CHECK(scorelet_open(&model, bytes, length));
    CHECK(scorelet_get_info(&model, &info));
    size_t fields = info.field_count;
    if (fields > MOST_FIELDS || info.drift_bytes > sizeof drift) return fprintf(stderr, "too many fields\n"), 1;

    static const char *const decisions[] = {"", "approve", "refer", "decline"};
    float row[MOST_FIELDS], costs[MOST_FIELDS], psi[MOST_FIELDS + 1], probabilities[2], typical;
    for (char line[4096]; fgets(line, sizeof line, stdin);) {
        const char *cell = line;
        for (size_t field = 0; field < fields; field++, cell += length + (cell[length] == ',')) {
            length = strcspn(cell, ",\n");
            CHECK(scorelet_set_text(&model, row, fields, field, cell, length));
        }
        CHECK(scorelet_score(&model, row, fields, workspace, sizeof workspace, probabilities, 2));
        CHECK(scorelet_count_drift(&model, row, fields, probabilities, 2, drift, info.drift_bytes));

        scorelet_assessment assessment;
        CHECK(scorelet_assess(&model, row, fields, probabilities, 2, &assessment));
        printf("%.9g,%s", assessment.points, decisions[assessment.decision]);

        size_t worst[REASONS], found;
        CHECK(scorelet_explain(&model, row, fields, probabilities, 2, workspace, sizeof workspace,
                               costs, fields, &typical));
        CHECK(scorelet_top_reasons(costs, fields, worst, REASONS, &found));
        for (size_t rank = 0; rank < found; rank++) {
            scorelet_field field;
            CHECK(scorelet_get_field(&model, worst[rank], &field));
            printf(",%.*s,%.9g", (int)field.name.len, field.name.data, costs[worst[rank]]);
        }
        putchar('\n');
    }
    CHECK(scorelet_get_psi(&model, drift, info.drift_bytes, psi, fields + 1));
    fprintf(stderr, "the score's PSI is %.4f\n", psi[fields]);
    file = fopen(arguments[2], "wb");
    return !file || fwrite(drift, info.drift_bytes, 1, file) != 1 || fclose(file);
}
