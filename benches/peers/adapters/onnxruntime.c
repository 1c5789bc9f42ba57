/* ONNX Runtime through its C API, on one thread, with its tensors made once and used again.
   The graph gives WIDTH probabilities a row. */
#include "adapter.h"
#include <onnxruntime_c_api.h>

#define CHECK(call) if (api->call) abort()

typedef struct {
    size_t rows;
    float *input, *output;
    OrtValue *input_value, *output_value;
} Buffers;

static const OrtApi *api;
static OrtSession *session;
static Buffers single, batch;

static Buffers buffers(size_t rows) {
    Buffers made = {rows, aligned_alloc(64, 64 * rows * FIELDS), aligned_alloc(64, 64 * rows * WIDTH), NULL, NULL};
    OrtMemoryInfo *memory;
    int64_t inputs[] = {rows, FIELDS}, outputs[] = {rows, WIDTH};
    CHECK(CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &memory));
    CHECK(CreateTensorWithDataAsOrtValue(memory, made.input, 4 * rows * FIELDS, inputs, 2,
                                         ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &made.input_value));
    CHECK(CreateTensorWithDataAsOrtValue(memory, made.output, 4 * rows * WIDTH, outputs, 2,
                                         ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &made.output_value));
    return made;
}

int setup(const char *path) {
    OrtEnv *environment;
    OrtSessionOptions *options;
    api = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    CHECK(CreateEnv(ORT_LOGGING_LEVEL_ERROR, "race", &environment));
    CHECK(DisableTelemetryEvents(environment));
    CHECK(CreateSessionOptions(&options));
    CHECK(SetIntraOpNumThreads(options, 1));
    CHECK(CreateSession(environment, path, options, &session));
    single = buffers(1);
    batch = buffers(BATCH);
    return 0;
}

static void run(Buffers *buffers, const float *rows, float *results) {
    const char *input = "input", *output = "probabilities";
    memcpy(buffers->input, rows, 4 * buffers->rows * FIELDS);
    CHECK(Run(session, NULL, &input, (const OrtValue *const *)&buffers->input_value, 1, &output, 1,
              &buffers->output_value));
    KEEP(results, buffers->output, buffers->rows, WIDTH);
}

void score_row(const float *row, float *result) { run(&single, row, result); }

void score_batch(const float *rows, float *results) { run(&batch, rows, results); }
