// The choice between working alone and with helpers, against a clock that the test keeps.
#include "trial.h"

enum { SHIFTS = 4000 };

typedef struct Costs {
    double alone, helped, stalled; // the last is the part of `helped` that the leader waits for
} Costs;

// Gives how many of the shifts were done alone.
static int count_alone(Staffing *staffing, double *now, Costs costs) {
    int count = 0;
    for (int i = 0; i < SHIFTS; i++) {
        const bool is_alone = staffing_is_alone(staffing, *now);
        const double end = *now + (is_alone ? costs.alone : costs.helped);
        staffing_learn(staffing, (Shift){is_alone, *now, end, costs.helped - costs.stalled});
        *now = end;
        count += is_alone;
    }
    return count;
}

static void short_work_goes_the_faster_way(void **state) {
    (void)state;
    Staffing staffing = {2};
    double now = 1;
    assert_in_range(count_alone(&staffing, &now, (Costs){1e-4, 6e-5}), 1, SHIFTS / 200);
    assert_in_range(count_alone(&staffing, &now, (Costs){1e-4, 1.2e-4}), SHIFTS * 2 / 3, SHIFTS - 1);
    assert_in_range(count_alone(&staffing, &now, (Costs){1e-4, 6e-5}), 1, SHIFTS / 3);
    assert_in_range(count_alone(&staffing, &now, (Costs){3.5e-3, 4e-3}), SHIFTS * 2 / 3, SHIFTS - 1);
}

static void long_work_is_never_tried_alone(void **state) {
    (void)state;
    assert_int_equal(count_alone(&(Staffing){2}, &(double){1}, (Costs){1e-2, 6e-3}), 0);
    assert_int_equal(count_alone(&(Staffing){16}, &(double){1}, (Costs){1.2e-2, 9e-4}), 0);
}

static void helpers_that_stall_are_seldom_asked(void **state) {
    (void)state;
    assert_in_range(count_alone(&(Staffing){2}, &(double){1}, (Costs){4e-3, 1e-2, 8e-3}), SHIFTS * 9 / 10,
                    SHIFTS - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_work_goes_the_faster_way),
        cmocka_unit_test(long_work_is_never_tried_alone),
        cmocka_unit_test(helpers_that_stall_are_seldom_asked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
