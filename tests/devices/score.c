/* Scores rows.bin with model.slm into scores.bin, alone and in a batch, with the model and the
 * workspace at aligned and at odd addresses. For a model of documents, rows.bin is a title of 30 bytes
 * and a text. On a Cortex-M it also prints what that cost. */
#include "meter.h"
#include <scorelet.h>
#include <stdio.h>
#include <string.h>

#define CHECK(call) do { \
        scorelet_status status = (call); \
        if (status) return printf("line %d: %s\n", __LINE__, scorelet_status_text(status)), 1; \
    } while (0)

static __attribute__((aligned(64))) uint8_t bytes[1 << 20], workspace[1 << 19];
static float rows[1 << 18], scores[1 << 15], row[1024];

static size_t load(const char *name, void *buffer, size_t size) {
    FILE *file = fopen(name, "rb");
    size = file ? fread(buffer, 1, size, file) : 0;
    if (file) fclose(file);
    return size;
}

int main(void) {
    size_t size = load("rows.bin", rows, sizeof rows), values = size / sizeof(float);
    FILE *output = fopen("scores.bin", "wb");
    for (int odd = 0; odd < 2; odd++) {
        scorelet_model model;
        scorelet_info info;
        size_t length = load("model.slm", bytes + odd, sizeof bytes - 1);
        meter_start();
        CHECK(scorelet_open(&model, bytes + odd, length));
        meter_print(odd ? "odd_open" : "open", 1);
        CHECK(scorelet_get_info(&model, &info));
        size_t fields = info.field_count, classes = info.class_count;
        CHECK(scorelet_self_test(&model, row, fields, workspace + odd, info.workspace_bytes));
        if (!fields) {
            static scorelet_document document;
            scorelet_known known;
            meter_start();
            CHECK(scorelet_begin_document(&model, workspace + odd, info.workspace_bytes, &document));
            CHECK(scorelet_feed_title(&document, (char *)rows, 30));
            CHECK(scorelet_feed_text(&document, (char *)rows + 30, size - 30));
            CHECK(scorelet_finish_document(&document, scores, classes, &known));
            meter_print(odd ? "odd_byte" : "byte", size);
            fwrite(scores, sizeof(float), classes, output);
            continue;
        }
        size_t count = values / fields;

        meter_start();
        for (size_t index = 0; index < count; index++)
            CHECK(scorelet_score(&model, rows + index * fields, fields, workspace + odd, info.workspace_bytes,
                                 scores + index * classes, classes));
        meter_print(odd ? "odd_score" : "score", count);
        fwrite(scores, sizeof(float), count * classes, output);

        memset(scores, 0, sizeof scores);
        CHECK(scorelet_score_batch(&model, rows, values, fields, workspace + odd, info.batch_workspace_bytes,
                                   scores, count * classes));
        fwrite(scores, sizeof(float), count * classes, output);

        /* The first row's costs follow, if a file of that name asks for them. */
        if (!load("explain", row, 1)) continue;
        meter_start();
        CHECK(scorelet_explain(&model, rows, fields, scores, classes, workspace + odd, info.batch_workspace_bytes,
                               row + 1, fields, row));
        meter_print(odd ? "odd_explain" : "explain", 1);
        fwrite(row, sizeof(float), 1 + fields, output);
    }
    return fclose(output);
}
