/* Counts the instructions that emlearn's net or forest takes for the rows in rows.bin. */
#include "meter.h"
#include "model.h"

static float rows[FIELDS * 1024];
volatile float sink;

int main(void) {
    size_t count = fread(rows, FIELDS * sizeof(float), 1024, fopen("rows.bin", "rb"));
#ifdef FOREST
    /* Its forest takes 16-bit integers. Converting to them is not counted. */
    static int16_t whole[FIELDS * 1024];
    for (size_t index = 0; index < count * FIELDS; index++) whole[index] = (int16_t)rows[index];
#endif
    meter_start();
    for (size_t row = 0; row < count; row++) {
#ifdef FOREST
        sink = (float)model_predict(whole + row * FIELDS, FIELDS);
#else
        float probabilities[2];
        eml_net_predict_proba(&model, rows + row * FIELDS, FIELDS, probabilities, 2);
        sink = probabilities[1];
#endif
    }
    meter_print("score", count);
    return 0;
}
