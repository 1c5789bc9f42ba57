/* Measures the calls that firmware may do without: reading a number from text, and verifying. */
#include "meter.h"
#include "signed.h"
#include <scorelet.h>

int main(void) {
    static float row[SIGNED_FIELD_COUNT];
    scorelet_model model;
    uint32_t serial;
    meter_start();
    int status = scorelet_open_signed(&model, signed_model, sizeof signed_model, signed_key, 32, 0, &serial);
    meter_print("open_signed", 1);
    /* All but halfway between two doubles, which takes the parser's slowest path. */
    meter_start();
    status |= scorelet_set_text(&model, row, SIGNED_FIELD_COUNT, 0, "9007199254740993.00000000001", 28);
    meter_print("set_text", 1);
    return status;
}
