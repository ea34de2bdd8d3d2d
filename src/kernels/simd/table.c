// All the kernels of one instruction set.
#include "kernels/simd/families.h"

#define FAMILIES                                                                                             \
    .width = VEC_WIDTH, .activation = &PER_ISA(activation_kernels),                                          \
    .elementwise = &PER_ISA(elementwise_kernels), .reduce = &PER_ISA(reduce_kernels),                        \
    .move = &PER_ISA(move_kernels), .gates = &PER_ISA(gate_kernels), .product = &PER_ISA(product_kernels),   \
    .pairing = &PER_ISA(pairing_kernels), .window = &PER_ISA(window_kernels),                                \
    .winograd = &PER_ISA(winograd_kernels)

const Kernels PER_ISA(kernels) = {ISA_NAME, FAMILIES};
const Kernels PER_ISA(paired_kernels) = {ISA_NAME "-paired", .pairing_gain = 1, FAMILIES};
