/* Classifies the plain UTF-8 text on standard input, a few bytes at a time.
 *
 *   classify MODEL.slm [TITLE] < letter.txt
 */
#include <scorelet.h>
#include <stdio.h>
#include <string.h>

#define CHECK(call) do { \
        scorelet_status status = (call); \
        if (status) return fprintf(stderr, "%s\n", scorelet_status_text(status)), 1; \
    } while (0)

static uint8_t bytes[1 << 20], workspace[8192];
static float probabilities[1000];

int main(int count, char **arguments) {
    FILE *file = count > 1 ? fopen(arguments[1], "rb") : NULL;
    if (!file) return fprintf(stderr, "usage: classify MODEL.slm [TITLE] < TEXT\n"), 2;
    size_t length = fread(bytes, 1, sizeof bytes, file);
    fclose(file);

    scorelet_model model;
    scorelet_info info;
    CHECK(scorelet_open(&model, bytes, length));
    CHECK(scorelet_get_info(&model, &info));

    scorelet_document document;
    char chunk[100];
    CHECK(scorelet_begin_document(&model, workspace, sizeof workspace, &document));
    if (count > 2) CHECK(scorelet_feed_title(&document, arguments[2], strlen(arguments[2])));
    while ((length = fread(chunk, 1, sizeof chunk, stdin))) CHECK(scorelet_feed_text(&document, chunk, length));

    scorelet_known known;
    size_t best;
    scorelet_text label;
    CHECK(scorelet_finish_document(&document, probabilities, info.class_count, &known));
    if (known.is_other) return puts("other"), 0;
    CHECK(scorelet_most_likely(probabilities, info.class_count, &best));
    CHECK(scorelet_get_class(&model, best, &label));
    printf("%.*s %.9g\n", (int)label.len, label.data, probabilities[best]);
    return 0;
}
