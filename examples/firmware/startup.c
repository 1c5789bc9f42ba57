/* The vector table for QEMU's MPS2 boards. A real part gets this from its vendor's SDK. */
#include <stdint.h>
#include <stdlib.h>

extern void _start(void);

static void reset(void) {
#ifdef __ARM_FP
    *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20; /* Switches the FPU on. */
    __asm__ volatile("dsb\n\tisb");
#endif
    _start();
}

static void fault(void) { _Exit(70); }

__attribute__((section(".vectors"), used)) const struct {
    uint32_t stack_top;
    void (*handlers[3])(void);
} vectors = {0x20400000, {reset, fault, fault}};
