// Chooses the instruction set.
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "kernels/kernels.h"

#ifdef __aarch64__
extern const Kernels kernels_neon, paired_kernels_neon;

const Kernels *kernels_supported(int index) {
    return index == 0 ? &kernels_neon : index == 1 ? &paired_kernels_neon : NULL;
}
#else
extern const Kernels kernels_avx512, kernels_avx2, kernels_baseline, paired_kernels_avx512,
    paired_kernels_avx2;

// AMD's processors have adders of their own. Pairing also takes the 32 registers of AVX-512 to pay.
const Kernels *kernels_supported(int index) {
    const bool is_amd = __builtin_cpu_is("amd");
    const Kernels *const tables[] = {is_amd ? &paired_kernels_avx512 : &kernels_avx512,
                                     is_amd ? &kernels_avx512 : &paired_kernels_avx512, &kernels_avx2,
                                     &paired_kernels_avx2, &kernels_baseline};
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
    index += 2 * (!has_avx512 + !has_avx2);
    return index < 5 ? tables[index] : NULL;
}
#endif

const Kernels *kernels_named(const char *isa) {
    char choices[64] = "";
    for (int i = 0; kernels_supported(i); i++) {
        const Kernels *table = kernels_supported(i);
        if (strcmp(table->isa, isa) == 0)
            return table;
        size_t used = strlen(choices);
        (void)snprintf(choices + used, sizeof choices - used, "%s%s", i ? ", " : "", table->isa);
    }
    fail("REWRITE_ISA is '%s', but this processor runs only: %s", isa, choices);
}

const Kernels *kernels(void) {
    static _Atomic(const Kernels *) chosen; // threads that race here store the same value
    const Kernels *table = atomic_load_explicit(&chosen, memory_order_relaxed);
    if (!table) {
        const char *isa = getenv("REWRITE_ISA");
        table = isa && *isa ? kernels_named(isa) : kernels_supported(0);
        atomic_store_explicit(&chosen, table, memory_order_relaxed);
    }
    return table;
}
