// The tables that the files of this folder define. The folder is compiled once for each instruction set.
// To add a family: declare its table here, give it a member in Kernels, and list it in table.c.
#pragma once

#include "kernels/kernels.h"
#include "kernels/vector/vector.h"

extern const ActivationKernels PER_ISA(activation_kernels);
extern const ElementwiseKernels PER_ISA(elementwise_kernels);
extern const ReduceKernels PER_ISA(reduce_kernels);
extern const MoveKernels PER_ISA(move_kernels);
extern const GateKernels PER_ISA(gate_kernels);
extern const ProductKernels PER_ISA(product_kernels);
extern const PairingKernels PER_ISA(pairing_kernels);
extern const WindowKernels PER_ISA(window_kernels);
extern const WinogradKernels PER_ISA(winograd_kernels);
