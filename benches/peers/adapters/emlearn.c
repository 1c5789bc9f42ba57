#include "adapter.h"
#include "net.h"

int setup(const char *unused) { return unused == NULL; }

float score_row(const float *row) {
    float probabilities[2];
    eml_net_predict_proba(&net, row, FIELDS, probabilities, 2);
    return probabilities[1];
}
