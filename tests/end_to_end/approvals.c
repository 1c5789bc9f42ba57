/* No failure ends in an approval, and text matches as it does in `predict`. The model's fields are an
 * income, a branch code such as 01, and a home such as "with parents" or "Café". */
#include <math.h>
#include <scorelet.h>
#include <stdio.h>
#include <string.h>

#define EXPECT(found, expected) \
    if ((found) != (expected)) printf("line %d: %s is not %s\n", __LINE__, #found, #expected)

enum { INCOME, BRANCH, HOME, FIELDS };
static float bytes[1 << 14], row[FIELDS], scores[2], costs[FIELDS];
static uint8_t space[1 << 14], drift[1 << 10], notes[FIELDS];
static scorelet_model model;
static scorelet_assessment result;

static scorelet_status set(size_t field, const char *text) {
    return scorelet_set_text(&model, row, FIELDS, field, text, strlen(text));
}

static scorelet_status score(void) { return scorelet_score(&model, row, FIELDS, space, sizeof space, scores, 2); }

static scorelet_status assess(void) { return scorelet_assess(&model, row, FIELDS, scores, 2, &result); }

static int approves(const char *income, const char *branch, const char *home) {
    return !set(INCOME, income) && !set(BRANCH, branch) && !set(HOME, home) && !score() && !assess() &&
           result.decision == SCORELET_APPROVE;
}

static void matching(void) {
    EXPECT(approves("900", "01", "with parents"), 1);
    EXPECT(approves("900", "1", "With\xc2\xa0Parents"), 1);
    EXPECT(approves("900\xc2\xa0", "1.0", "\xc2\xa0" "cAF\xc3\x89"), 1);
    EXPECT(set(HOME, "N/A") || !isnan(row[HOME]), 0);
    EXPECT(set(HOME, "Cafe\xcc\x81"), SCORELET_NOT_COMPOSED);
    EXPECT(set(INCOME, "$1,200"), SCORELET_NOT_A_NUMBER);
}

static void refused_cells(size_t drift_bytes) {
    uint32_t bits;
    float typical;
    EXPECT(approves("900", "01", "with parents"), 1);
    EXPECT(set(INCOME, "nine"), SCORELET_NOT_A_NUMBER);
    memcpy(&bits, row + INCOME, sizeof bits);
    EXPECT(bits, SCORELET_REFUSED_BITS);
    EXPECT(assess(), SCORELET_REFUSED_CELL);
    EXPECT(result.decision, SCORELET_NO_DECISION);
    EXPECT(scorelet_explain(&model, row, FIELDS, scores, 2, space, sizeof space, costs, FIELDS, &typical), SCORELET_REFUSED_CELL);
    EXPECT(scorelet_count_drift(&model, row, FIELDS, scores, 2, drift, drift_bytes), SCORELET_REFUSED_CELL);
    EXPECT(scorelet_get_notes(&model, row, FIELDS, notes, FIELDS), SCORELET_REFUSED_CELL);
    EXPECT(scorelet_score_batch(&model, row, FIELDS, FIELDS, space, sizeof space, scores, 2), SCORELET_REFUSED_CELL);
    EXPECT(score(), SCORELET_REFUSED_CELL);

    EXPECT(approves("900", "01", "with parents"), 1);
    EXPECT(scorelet_set_number(&model, row, FIELDS, HOME, 1), SCORELET_WRONG_TYPE);
    EXPECT(score(), SCORELET_REFUSED_CELL);
}

static void failed_scoring(void) {
    const float wrong[][2] = {{0, 0}, {1, -5}, {0.5f, 0.1f}, {NAN, 0}};
    for (int index = 0; index < 4; index++) {
        memcpy(scores, wrong[index], sizeof scores);
        set(HOME, "with parents");
        EXPECT(assess(), SCORELET_NOT_PROBABILITIES);
    }
    EXPECT(approves("900", "01", "with parents"), 1);
    EXPECT(scorelet_score(&model, row, FIELDS, space, 1, scores, 2), SCORELET_SMALL_WORKSPACE);
    EXPECT(assess() != SCORELET_NOT_PROBABILITIES || result.decision != SCORELET_NO_DECISION, 0);
    EXPECT(approves("900", "01", "with parents"), 1);
    EXPECT(scorelet_score(&model, row, FIELDS, NULL, sizeof space, scores, 2), SCORELET_BAD_POINTER);
    EXPECT(assess(), SCORELET_NOT_PROBABILITIES);
}

static void overlaps(size_t drift_bytes) {
    float *inside = bytes + 20, typical;
    EXPECT(approves("900", "01", "with parents"), 1);
    EXPECT(scorelet_explain(&model, row, FIELDS, scores, 2, space, sizeof space, inside, FIELDS, &typical), SCORELET_BAD_POINTER);
    EXPECT(scorelet_assess(&model, row, FIELDS, scores, 2, (scorelet_assessment *)inside), SCORELET_BAD_POINTER);
    EXPECT(scorelet_count_drift(&model, row, FIELDS, scores, 2, inside, drift_bytes), SCORELET_BAD_POINTER);
    EXPECT(scorelet_set_number(&model, inside, FIELDS, INCOME, 1), SCORELET_BAD_POINTER);
    EXPECT(scorelet_self_test(&model, row, FIELDS, inside, sizeof space), SCORELET_BAD_POINTER);
    EXPECT(scorelet_score(&model, row, FIELDS, inside, sizeof space, scores, 2), SCORELET_BAD_POINTER);
    EXPECT(scorelet_score(&model, row, FIELDS, space, sizeof space, inside, 2), SCORELET_BAD_POINTER);
    EXPECT(scorelet_score(&model, row, FIELDS, space, sizeof space, (float *)&model, 2), SCORELET_BAD_POINTER);
    EXPECT(approves("900", "01", "with parents"), 1);
}

int main(void) {
    scorelet_info info;
    size_t length = fread(bytes, 1, sizeof bytes, stdin);
    EXPECT(scorelet_open(&model, (uint8_t *)bytes, length) || scorelet_get_info(&model, &info), 0);
    matching();
    refused_cells(info.drift_bytes);
    failed_scoring();
    overlaps(info.drift_bytes);
    puts("done");
    return 0;
}
