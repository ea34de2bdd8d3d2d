#include "kernels/staffing.h"

#include <math.h>

// ---- Helpers that lack cores

enum {
    RECURS_WITHIN = 3,
    ALONE_PER_LOSS = 20, // so that trying for helpers again costs a twentieth of the time at most
};

static const double LEAST_LOSS_SECONDS = 5e-4, MOST_ALONE_SECONDS = 0.5;

static void learn_from_loss(Staffing *staffing, Shift shift) {
    // Working alone would have been quicker by this much.
    const double lost = shift.end - shift.start - staffing->threads * shift.worked;
    if (lost < LEAST_LOSS_SECONDS)
        return;
    // One loss may be chance. Each that follows soon doubles the time spent alone.
    const bool recurs = shift.start < staffing->alone_until + RECURS_WITHIN * lost;
    staffing->patience = recurs ? (int)fmin(2 * staffing->patience + 1, ALONE_PER_LOSS) : 0;
    staffing->alone_until = shift.end + fmin(lost * staffing->patience, MOST_ALONE_SECONDS);
}

// ---- Helpers that are too far away. Short work may lose more by passing data between cores than it gains,
// so now and then a contest times a few shifts of the usual way, and a few of the other.

enum { USUAL_FROM = 24, OTHER_FROM = 28, CONTEST_END = 32, SHIFTS_PER_THREAD = 512 };

static const double MOST_CONTESTED_SECONDS = 1e-2; // that a shift might take alone

static bool tries_other_way(const Staffing *staffing) {
    return staffing->shifts >= OTHER_FROM && staffing->shifts < CONTEST_END &&
           (staffing->prefers_alone || staffing->fastest[false] * staffing->threads < MOST_CONTESTED_SECONDS);
}

static void learn_from_contest(Staffing *staffing, Shift shift) {
    if (staffing->shifts < USUAL_FROM)
        staffing->fastest[false] = staffing->fastest[true] = INFINITY;
    else
        staffing->fastest[shift.is_alone] = fmin(staffing->fastest[shift.is_alone], shift.end - shift.start);
    if (++staffing->shifts == CONTEST_END)
        staffing->prefers_alone =
            staffing->fastest[true] < fmin(staffing->fastest[false], MOST_CONTESTED_SECONDS);
    staffing->shifts %= SHIFTS_PER_THREAD * staffing->threads;
}

bool staffing_is_alone(const Staffing *staffing, double now) {
    return now < staffing->alone_until || staffing->prefers_alone != tries_other_way(staffing);
}

void staffing_learn(Staffing *staffing, Shift shift) {
    if (!shift.is_alone)
        learn_from_loss(staffing, shift);
    learn_from_contest(staffing, shift);
}
