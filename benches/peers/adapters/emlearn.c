#include "adapter.h"
#include "net.h"

int setup(const char *unused) { return unused == NULL; }

void score_row(const float *row, float *result) {
    float probabilities[CLASSES];
    eml_net_predict_proba(&net, row, FIELDS, probabilities, CLASSES);
    KEEP(result, probabilities, 1, CLASSES);
}
