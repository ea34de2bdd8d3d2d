// Whether a piece of work that is done again and again should use its helper threads. Alone, one thread does
// the same shares in turn, so the choice changes only the time.
#pragma once

#include <stdbool.h>

// It starts as zeros.
typedef struct Staffing {
    int threads; // the most that the work has asked for

    double alone_until; // after finding the cores busy, it does without helpers until then
    int patience;       // how many times as long as its last loss that is

    int shifts;        // since the last contest between working alone and with helpers
    double fastest[2]; // in this one, by `is_alone`
    bool prefers_alone;
} Staffing;

// One time that the work was done. Times are in seconds.
typedef struct Shift {
    bool is_alone;
    double start, end;
    double worked; // with helpers: the time in which the leader was not waiting for them
} Shift;

bool staffing_is_alone(const Staffing *staffing, double now);
void staffing_learn(Staffing *staffing, Shift shift);
