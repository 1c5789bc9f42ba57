/* Calls each function rightly and wrongly, on a signed model of the synthetic loans. */
#include "loans.h"
#include <fenv.h>
#include <math.h>
#include <scorelet.h>
#include <stdio.h>
#include <string.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

#define FIELDS LOANS_FIELD_COUNT
#define EXPECT(found, expected) \
    if ((found) != (expected)) printf("line %d: %s is not %s\n", __LINE__, #found, #expected)

static scorelet_model model, closed;
static uint8_t copy[LOANS_MODEL_BYTES + 1], space[LOANS_WORKSPACE_BYTES + 1], large[LOANS_BATCH_WORKSPACE_BYTES];
static float row[FIELDS], scores[2];

static int says(scorelet_text text, const char *expected) {
    return text.len == strlen(expected) && !memcmp(text.data, expected, text.len);
}

static void opening(void) {
    const size_t size = sizeof loans_model;
    const uint8_t stranger[32] = {1};
    uint32_t serial = 0;
    EXPECT(scorelet_open(NULL, loans_model, size), SCORELET_BAD_POINTER);
    EXPECT(scorelet_open(&model, NULL, size), SCORELET_BAD_POINTER);
    EXPECT(scorelet_open(&model, loans_model, (size_t)-1), SCORELET_BAD_LENGTH);
    EXPECT(scorelet_open_signed(&model, loans_model, size, loans_key, 32, 3, &serial), SCORELET_OK);
    EXPECT(serial, 3);

    /* None of these may disturb the model that is open. */
    EXPECT(scorelet_open(&model, loans_model, size - 1), SCORELET_TRUNCATED);
    EXPECT(scorelet_open(&model, loans_model + 1, size - 1), SCORELET_NOT_A_MODEL);
    memcpy(copy, loans_model, size);
    copy[size / 2] ^= 1;
    EXPECT(scorelet_open(&model, copy, size), SCORELET_DAMAGED);
    EXPECT(scorelet_open_signed(&model, loans_model, size, loans_key, 32, 4, &serial), SCORELET_OUTDATED);
    EXPECT(scorelet_open_signed(&model, loans_model, size, stranger, 32, 0, &serial), SCORELET_WRONG_SIGNATURE);
    EXPECT(scorelet_open_signed(&model, loans_model, size, loans_key, 31, 0, &serial), SCORELET_BAD_LENGTH);
    EXPECT(scorelet_open_signed(&model, loans_model, size, NULL, 32, 0, &serial), SCORELET_BAD_POINTER);
    EXPECT(scorelet_open_signed(&model, loans_model, size, loans_key, 32, 0, NULL), SCORELET_BAD_POINTER);
}

static void describing(void) {
    scorelet_info info;
    scorelet_field field;
    scorelet_text text;
    size_t index;
    char fingerprint[33];
    EXPECT(scorelet_get_info(&closed, &info), SCORELET_NOT_OPEN);
    EXPECT(scorelet_get_info(NULL, &info), SCORELET_BAD_POINTER);
    EXPECT(scorelet_get_info(&model, NULL), SCORELET_BAD_POINTER);
    EXPECT(scorelet_get_info(&model, &info), SCORELET_OK);
    EXPECT(info.workspace_bytes, LOANS_WORKSPACE_BYTES);
    for (int byte = 0; byte < 16; byte++) sprintf(fingerprint + 2 * byte, "%02x", info.fingerprint[byte]);
    EXPECT(strcmp(fingerprint, LOANS_FINGERPRINT), 0);

    EXPECT(scorelet_find_field(&model, "homes", 5, &index), SCORELET_NOT_FOUND);
    EXPECT(scorelet_find_field(&model, "homes", 4, &index), SCORELET_OK);
    EXPECT(index, LOANS_FIELD_HOME);
    EXPECT(scorelet_get_field(&model, FIELDS, &field), SCORELET_NOT_FOUND);
    EXPECT(scorelet_get_field(&model, index, &field), SCORELET_OK);
    EXPECT(says(field.name, "home") && field.is_category && field.category_count == 3, 1);
    EXPECT(scorelet_get_category(&model, index, 3, &text), SCORELET_NOT_FOUND);
    EXPECT(scorelet_get_category(&model, index, 2, &text) || !says(text, "Rent"), 0);
    EXPECT(scorelet_get_class(&model, 2, &text), SCORELET_NOT_FOUND);
    EXPECT(scorelet_get_class(&model, LOANS_CLASS_GOOD, &text) || !says(text, "good"), 0);
}

static void filling(void) {
    uint8_t notes[FIELDS];
    EXPECT(scorelet_set_number(&model, NULL, FIELDS, 0, 1), SCORELET_BAD_POINTER);
    EXPECT(scorelet_set_number(&model, row, FIELDS - 1, 0, 1), SCORELET_BAD_LENGTH);
    EXPECT(scorelet_set_number(&model, row, FIELDS, FIELDS, 1), SCORELET_NOT_FOUND);
    EXPECT(scorelet_set_number(&model, row, FIELDS, LOANS_FIELD_HOME, 1), SCORELET_WRONG_TYPE);
    EXPECT(scorelet_set_category(&model, row, FIELDS, LOANS_FIELD_RATIO, "x", 1), SCORELET_WRONG_TYPE);
    EXPECT(scorelet_set_text(&model, row, FIELDS, LOANS_FIELD_RATIO, "x", 1), SCORELET_NOT_A_NUMBER);
    EXPECT(scorelet_set_text(&model, row, FIELDS, LOANS_FIELD_HOME, "\xC9", 1), SCORELET_NOT_UTF8);
    EXPECT(scorelet_set_text(&model, row, FIELDS, LOANS_FIELD_HOME, NULL, 0), SCORELET_BAD_POINTER);

    EXPECT(scorelet_set_number(&model, row, FIELDS, LOANS_FIELD_INCOME, NAN), SCORELET_OK);
    EXPECT(scorelet_set_text(&model, row, FIELDS, LOANS_FIELD_RATIO, " 0.9", 4), SCORELET_OK);
    EXPECT(scorelet_set_text(&model, row, FIELDS, LOANS_FIELD_YEARS, "n/a", 3), SCORELET_OK);
    EXPECT(scorelet_set_category(&model, row, FIELDS, LOANS_FIELD_HOME, "rENT", 4), SCORELET_OK);
    EXPECT(scorelet_set_category(&model, row, FIELDS, LOANS_FIELD_REGION, "Mars", 4), SCORELET_OK);
    EXPECT(row[LOANS_FIELD_HOME], LOANS_VALUE_HOME_RENT);
    EXPECT(scorelet_get_notes(&model, row, FIELDS, notes, FIELDS - 1), SCORELET_BAD_LENGTH);
    EXPECT(scorelet_get_notes(&model, row, FIELDS, notes, FIELDS), SCORELET_OK);
    EXPECT(notes[LOANS_FIELD_INCOME], SCORELET_NOTE_UNEXPECTED_GAP);
    EXPECT(notes[LOANS_FIELD_REGION], SCORELET_NOTE_UNKNOWN_CATEGORY);
    EXPECT(notes[LOANS_FIELD_YEARS] | notes[LOANS_FIELD_HOME], 0);
}

static void scoring(void) {
    const size_t size = LOANS_WORKSPACE_BYTES;
    static float rows[70][FIELDS + 1], batch[70][2];
    float again[2];
    size_t best;
    scorelet_model odd;
    EXPECT(scorelet_score(&closed, row, FIELDS, space, size, scores, 2), SCORELET_NOT_OPEN);
    EXPECT(scorelet_score(&model, NULL, FIELDS, space, size, scores, 2), SCORELET_BAD_POINTER);
    EXPECT(scorelet_score(&model, row, FIELDS, NULL, size, scores, 2), SCORELET_BAD_POINTER);
    EXPECT(scorelet_score(&model, row, FIELDS, space, size, NULL, 2), SCORELET_BAD_POINTER);
    EXPECT(scorelet_score(&model, row, FIELDS, space, size, row, 2), SCORELET_BAD_POINTER);
    EXPECT(scorelet_score(&model, row, FIELDS - 1, space, size, scores, 2), SCORELET_BAD_LENGTH);
    EXPECT(scorelet_score(&model, row, FIELDS, space, size, scores, 1), SCORELET_BAD_LENGTH);
    EXPECT(scorelet_score(&model, row, FIELDS, space, size - 1, scores, 2), SCORELET_SMALL_WORKSPACE);
    EXPECT(scorelet_score(&model, row, FIELDS, space, size, scores, 2), SCORELET_OK);
    EXPECT(scorelet_most_likely(scores, 0, &best), SCORELET_BAD_LENGTH);
    EXPECT(scorelet_most_likely(scores, 2, &best) || best != LOANS_CLASS_BAD, 0);

    memcpy(copy + 1, loans_model, sizeof loans_model);
    EXPECT(scorelet_open(&odd, copy + 1, sizeof loans_model), SCORELET_OK);
    EXPECT(scorelet_score(&odd, row, FIELDS, space + 1, size, again, 2), SCORELET_OK);
    EXPECT(memcmp(again, scores, sizeof scores), 0);

    for (int index = 0; index < 70; index++) memcpy(rows[index], row, sizeof row);
    EXPECT(scorelet_score_batch(&model, *rows, 70 * (FIELDS + 1), FIELDS + 1, large, sizeof large, *batch, 138), SCORELET_BAD_LENGTH);
    EXPECT(scorelet_score_batch(&model, *rows, 70 * (FIELDS + 1), FIELDS + 1, large, sizeof large, *batch, 140), SCORELET_OK);
    for (int index = 0; index < 70; index++) EXPECT(memcmp(batch[index], scores, sizeof scores), 0);
}

static scorelet_status self_test(void) { return scorelet_self_test(&model, row, FIELDS, space, sizeof space); }

static void float_modes(void) {
    const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    for (int mode = 0; mode < 3; mode++) {
        fesetround(modes[mode]);
        EXPECT(self_test(), SCORELET_FLOAT_MODE);
    }
    fesetround(FE_TONEAREST);
#ifdef __SSE__
    const unsigned usual = _mm_getcsr(), flush_to_zero = 0x8000, denormals_are_zero = 0x40;
    _mm_setcsr(usual | flush_to_zero);
    EXPECT(self_test(), SCORELET_FLOAT_MODE);
    _mm_setcsr(usual | denormals_are_zero);
    EXPECT(self_test(), SCORELET_FLOAT_MODE);
    _mm_setcsr(usual);
#endif
    EXPECT(self_test(), SCORELET_OK);
}

int main(int count, char **arguments) {
    opening();
    describing();
    filling();
    scoring();
    if (count > 1 && !strcmp(arguments[1], "float-modes")) float_modes();
    EXPECT(strcmp(scorelet_status_text(SCORELET_DAMAGED), "the model is damaged"), 0);
    puts("done");
    return 0;
}
