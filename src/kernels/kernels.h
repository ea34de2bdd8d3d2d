// Arithmetic on plain arrays of floats, in a table for each instruction set.
#pragma once

#include "kernels/activation.h"
#include "kernels/elementwise.h"
#include "kernels/gates.h"
#include "kernels/pairing.h"
#include "kernels/window.h"
#include "kernels/winograd.h"

typedef struct Kernels {
    const char *isa;
    int width;        // floats in a vector
    int pairing_gain; // what pairing saves on a product of vectors, in the units of pack.c; or 0 not to pair
    const ActivationKernels *activation;
    const ElementwiseKernels *elementwise;
    const ReduceKernels *reduce;
    const MoveKernels *move;
    const GateKernels *gates;
    const ProductKernels *product;
    const PairingKernels *pairing;
    const WindowKernels *window;
    const WinogradKernels *winograd;
} Kernels;

// The layout for a matrix that multiplies so many rows at a time, in the form that is fastest.
Panels panels_for(const Kernels *kernels, ptrdiff_t depth, ptrdiff_t columns, ptrdiff_t rows);

// Turns a matrix that was packed plainly into its form.
void finish_packing(const Kernels *kernels, const Panels *panels, float *packed);
// Packs a whole matrix of any form.
void pack_weights(const Kernels *kernels, const Panels *panels, Matrix matrix, float *packed);

// A product of any form. It may overwrite the pointers to the rows.
static inline void stage_and_multiply(const Kernels *kernels, Product *product, float *staging) {
    if (product->panels->form == FORM_PAIRED)
        kernels->pairing->stage(product, staging);
    kernels->product->multiply(product);
}

// The best table that the processor can run, or the one that REWRITE_ISA names. The choice is made once.
// Fails if REWRITE_ISA names one that cannot run here, so call it outside parallel regions.
const Kernels *kernels(void);

// The tables that the processor can run, best first. NULL past the last.
const Kernels *kernels_supported(int index);
// Fails, listing the choices, unless the processor can run it.
const Kernels *kernels_named(const char *isa);
