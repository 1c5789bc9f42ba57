/* Prints the microseconds from opening a model file to its first score, in a new process.
   Its arguments are the model, the adapter, and any library that the adapter needs. */
#include <dlfcn.h>
#include <stdio.h>
#include <time.h>

int main(int count, char **arguments) {
    static float row[1 << 14], result[1000];
    struct timespec start, end;
    void *adapter = NULL;
    while (--count > 1)
        if (!(adapter = dlopen(arguments[count], RTLD_NOW | RTLD_GLOBAL))) return fputs(dlerror(), stderr), 1;
    int (*setup)(const char *) = dlsym(adapter, "setup");
    void (*score_row)(const float *, float *) = dlsym(adapter, "score_row");
    clock_gettime(CLOCK_MONOTONIC, &start);
    if (setup(arguments[1])) return 1;
    score_row(row, result);
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%f\n", (end.tv_sec - start.tv_sec) * 1e6 + (end.tv_nsec - start.tv_nsec) / 1e3);
}
