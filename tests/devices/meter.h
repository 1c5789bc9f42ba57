/* Counts instructions and stack bytes on QEMU's MPS2 boards, run with `-icount shift=7`. Elsewhere
 * it does nothing. These are macros so that the stack is measured from the caller's frame. */
#include <stdint.h>
#include <stdio.h>

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'

#define METER_TIMER ((volatile uint32_t *)0x40000000) /* Control, value, reload. It counts down. */
#define METER_WORDS 4096
#define METER_PAINT 0xC5C5C5C5u

static volatile uint32_t *meter_top;

#define meter_start() do { \
        __asm__ volatile("mov %0, sp" : "=r"(meter_top)); \
        for (int word = 1; word <= METER_WORDS; word++) meter_top[-word] = METER_PAINT; \
        METER_TIMER[2] = METER_TIMER[1] = UINT32_MAX; \
        METER_TIMER[0] = 1; \
    } while (0)

/* Prints the name, the instructions per repeat, and the deepest stack in bytes. An instruction
 * takes 128 ns and a tick 40 ns. */
#define meter_print(name, repeats) do { \
        uint64_t ticks = UINT32_MAX - METER_TIMER[1]; \
        int words = METER_WORDS; \
        while (words > 0 && meter_top[-words] == METER_PAINT) words--; \
        printf("%s %lu %d\n", name, (unsigned long)(ticks * 40 / 128 / (repeats)), 4 * words); \
    } while (0)

#else

#define meter_start()
#define meter_print(name, repeats)

#endif
