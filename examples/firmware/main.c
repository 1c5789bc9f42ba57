/* Scores applicants with the model that the firmware was built with, then takes updates.
 *
 * Each argument is a file that stands in for a download. An update lands in the slot that is not
 * in use, and replaces the running model only when every check has passed.
 */
#include "factory.h"
#include <math.h>
#include <scorelet.h>
#include <stdio.h>
#include <string.h>

/* What this firmware can take. `scorelet inspect` gives a model's needs. */
#define SLOT_BYTES (64 * 1024)
#define WORKSPACE_BYTES 2048
#define MOST_FIELDS 64
#define COUNT(array) (sizeof(array) / sizeof *(array))

static __attribute__((aligned(16))) uint8_t slots[2][SLOT_BYTES];
static uint8_t workspace[WORKSPACE_BYTES];
static float row[MOST_FIELDS];

/* A real device keeps the slot and the serial number in flash, so that they outlast a reset. */
static struct {
    scorelet_model model;
    uint32_t serial;
    int spare_slot;
} running;

/* Synthetic applicants. Their fields go by name, so a new model may order them otherwise. */
static const char *const names[] = {"LIMIT_BAL", "AGE", "PAY_0", "PAY_2", "BILL_AMT1", "PAY_AMT1"};
static const float applicants[][COUNT(names)] = {
    {300000, 45, -1, -1, 12000, 12000},
    {20000, 23, 2, 2, 19500, 0},
};

static scorelet_status score(const scorelet_model *model, const float *applicant, float *risk) {
    scorelet_info info;
    scorelet_text label;
    float probabilities[2];
    scorelet_status status = scorelet_get_info(model, &info);
    if (!status) status = scorelet_get_class(model, 1, &label);
    if (status) return status;
    if (info.field_count > MOST_FIELDS) return SCORELET_BAD_LENGTH;
    if (label.len != 1 || label.data[0] != '1') return SCORELET_NOT_FOUND;

    for (size_t field = 0; field < info.field_count; field++) row[field] = NAN;
    for (size_t known = 0, field; known < COUNT(names) && !status; known++) {
        status = scorelet_find_field(model, names[known], strlen(names[known]), &field);
        if (!status) status = scorelet_set_number(model, row, info.field_count, field, applicant[known]);
    }
    if (!status)
        status = scorelet_score(model, row, info.field_count, workspace, sizeof workspace, probabilities, 2);
    if (!status) *risk = probabilities[1];
    return status;
}

/* Switches to the model in `bytes` if it is trusted, recent, and works here. */
static scorelet_status install(const uint8_t *bytes, size_t length) {
    scorelet_model model;
    scorelet_info info;
    uint32_t serial;
    float risk;
    scorelet_status status =
        scorelet_open_signed(&model, bytes, length, factory_key, sizeof factory_key, running.serial, &serial);
    if (!status) status = score(&model, applicants[0], &risk);
    if (!status) status = scorelet_get_info(&model, &info);
    if (!status) status = scorelet_self_test(&model, row, info.field_count, workspace, sizeof workspace);
    if (!status) {
        running.model = model;
        running.serial = serial;
    }
    return status;
}

static void serve(void) {
    scorelet_info info;
    scorelet_get_info(&running.model, &info);
    printf("  model ");
    for (size_t byte = 0; byte < sizeof info.fingerprint; byte++) printf("%02x", info.fingerprint[byte]);
    printf(", serial %lu, risks:", (unsigned long)running.serial);
    for (size_t applicant = 0; applicant < COUNT(applicants); applicant++) {
        float risk;
        scorelet_status status = score(&running.model, applicants[applicant], &risk);
        if (status) printf(" (%s)", scorelet_status_text(status));
        else printf(" %.4f", (double)risk);
    }
    printf("\n");
}

static size_t download(const char *name, uint8_t *slot) {
    FILE *file = fopen(name, "rb");
    if (!file) return 0;
    size_t length = fread(slot, 1, SLOT_BYTES, file);
    fclose(file);
    return length;
}

int main(int argc, char **argv) {
    scorelet_status status = install(factory_model, sizeof factory_model);
    printf("factory model: %s\n", scorelet_status_text(status));
    if (status) return 1;
    serve();
    for (int update = 1; update < argc; update++) {
        uint8_t *slot = slots[running.spare_slot];
        status = install(slot, download(argv[update], slot));
        if (!status) running.spare_slot = !running.spare_slot;
        printf("%s: %s\n", argv[update], status ? scorelet_status_text(status) : "installed");
        serve();
    }
    return 0;
}
