// Makes a process see an x86 processor with only AVX2, since ONNX Runtime has no setting for that.
//
//   cc -O2 -shared -fPIC benchmarks/avx2_only.c -o /tmp/avx2_only.so
//   LD_PRELOAD=/tmp/avx2_only.so python -m benchmarks cnn ...
//
// It needs Linux, and cpuid_fault among the flags in /proc/cpuinfo. Each CPUID instruction then traps, and is answered
// without AVX-512, VNNI, bf16 and AMX. Under pytest, add -p no:faulthandler.
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum { CPUID_INSTRUCTION = 0xa20f, FEATURE_LEAF = 7 };

static void answer(int number, siginfo_t *cause, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (cause->si_code != SI_KERNEL || *(unsigned short *)registers[REG_RIP] != CPUID_INSTRUCTION) {
        signal(number, SIG_DFL);
        return;
    }
    unsigned leaf = registers[REG_RAX], part = registers[REG_RCX], a, b, c, d;
    syscall(SYS_arch_prctl, ARCH_SET_CPUID, 1);
    __cpuid_count(leaf, part, a, b, c, d);
    syscall(SYS_arch_prctl, ARCH_SET_CPUID, 0);
    if (leaf == FEATURE_LEAF && part == 0) b &= ~0xdc230000u, c &= ~0x5942u, d &= ~0x03c0010cu;
    if (leaf == FEATURE_LEAF && part == 1) a = d = 0;
    registers[REG_RAX] = a, registers[REG_RBX] = b, registers[REG_RCX] = c, registers[REG_RDX] = d;
    registers[REG_RIP] += 2;
}

__attribute__((constructor)) static void start(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = answer, .sa_flags = SA_SIGINFO}, NULL);
    if (syscall(SYS_arch_prctl, ARCH_SET_CPUID, 0)) {
        perror("CPUID cannot be made to trap");
        exit(1);
    }
}
