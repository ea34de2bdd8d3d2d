// Threads, and the cache size that work is cut to.
#include "kernels/parallel.h"

#include <omp.h>
#include <sched.h>
#include <stdbool.h>
#include <unistd.h>

#include "kernels/denormals.h"

enum {
    USUAL_CACHE_BYTES = 512 << 10,
    OPERATIONS_PER_THREAD = 12000, // about 1.5 microseconds, which is what starting and joining can take
    SPINS_BEFORE_YIELD = 200,
};

ptrdiff_t cache_floats(void) {
    long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
    return (bytes > 0 ? bytes : USUAL_CACHE_BYTES) / (ptrdiff_t)sizeof(float);
}

int threads_worth(double vector_operations, int threads) {
    double worth = vector_operations / OPERATIONS_PER_THREAD;
    if (worth < 2 || threads < 2)
        return 1;
    return (int)least(worth < threads ? (ptrdiff_t)worth : threads, omp_get_num_procs());
}

// ---- Sessions. One parallel region lasts for a whole session, and its first thread hands out the tasks.

typedef struct Tasks {
    void (*each)(const void *context, int index);
    void (*together)(const void *context, Range indices);
    const void *context;
    int count;
} Tasks;

typedef enum SeatState { SEAT_IDLE, SEAT_OFFERED, SEAT_TAKEN, SEAT_CLOSED } SeatState;

// Where a helper finds its next task.
typedef struct Seat {
    _Alignas(CACHE_LINE) _Atomic SeatState state;
    Tasks tasks;
} Seat;

typedef struct Session {
    Seat *seats;
    int threads;
    Staffing *staffing;
    int asked;     // the most threads that a call wanted beyond those
    bool is_busy;  // with tasks, so that any that they start run in turn
    double waited; // in seconds, by the first thread
} Session;

// The session that this thread leads or helps in.
static _Thread_local Session *current;

// One turn of a wait. A long wait may mean that the other thread has no core, so it is offered this one.
static void relax(ptrdiff_t turn) {
    if (turn < SPINS_BEFORE_YIELD) {
#ifdef __aarch64__
        __asm__ volatile("yield");
#else
        __builtin_ia32_pause();
#endif
        return;
    }
    double start = omp_get_wtime();
    sched_yield();
    if (current)
        current->waited += omp_get_wtime() - start;
}

void progress_wait(const Progress *progress, ptrdiff_t count) {
    for (ptrdiff_t turn = 0; atomic_load_explicit(&progress->count, memory_order_acquire) < count; turn++)
        relax(turn);
}

static void run_share(const Tasks *tasks, int thread, int threads) {
    if (tasks->together)
        tasks->together(tasks->context,
                        threads == 1 ? (Range){0, tasks->count} : (Range){thread, thread + 1});
    for (int index = thread; tasks->each && index < tasks->count; index += threads)
        tasks->each(tasks->context, index);
}

static bool take_seat(Seat *seat) {
    return atomic_compare_exchange_strong(&seat->state, &(SeatState){SEAT_OFFERED}, SEAT_TAKEN);
}

static void serve_seat(Seat *seat, int thread, int threads) {
    run_share(&seat->tasks, thread, threads);
    atomic_store_explicit(&seat->state, SEAT_IDLE, memory_order_release);
}

static void help(Seat *seat, int thread, int threads) {
    for (ptrdiff_t turn = 0;; turn++) {
        SeatState state = atomic_load_explicit(&seat->state, memory_order_acquire);
        if (state == SEAT_CLOSED)
            return;
        if (state == SEAT_OFFERED && take_seat(seat)) {
            serve_seat(seat, thread, threads);
            turn = 0;
        }
        relax(turn);
    }
}

// A task that its helper has not begun by the time the leader is free, the leader does itself.
static void hand_out(Session *session, const Tasks *tasks) {
    const int threads = tasks->together && tasks->count > session->threads ? 1 : session->threads;
    const int used = (int)least(threads, tasks->count);
    session->is_busy = true;
    for (int i = 1; i < used; i++) {
        session->seats[i].tasks = *tasks;
        atomic_store_explicit(&session->seats[i].state, SEAT_OFFERED, memory_order_release);
    }
    run_share(tasks, 0, threads);
    for (int i = 1; i < used; i++) {
        Seat *seat = &session->seats[i];
        if (atomic_load_explicit(&seat->state, memory_order_relaxed) == SEAT_OFFERED && take_seat(seat))
            serve_seat(seat, i, threads);
        for (ptrdiff_t turn = 0; atomic_load_explicit(&seat->state, memory_order_acquire) != SEAT_IDLE;
             turn++)
            relax(turn);
    }
    session->is_busy = false;
}

static void lead(Session *session, void (*work)(void *), void *argument) {
    Session *outer = current;
    current = session;
    work(argument);
    current = outer;
    session->staffing->threads = (int)most(session->staffing->threads, session->asked);
    for (int i = 1; i < session->threads; i++)
        atomic_store_explicit(&session->seats[i].state, SEAT_CLOSED, memory_order_release);
}

// Gives the seconds for which the leader worked.
static double lead_helpers(Staffing *staffing, void (*work)(void *), void *argument) {
    const int wanted = staffing->threads;
    Seat seats[wanted];
    for (int i = 0; i < wanted; i++)
        atomic_init(&seats[i].state, SEAT_IDLE);
    const FloatMode mode = float_mode();
    double worked = 0;
#pragma omp parallel num_threads(wanted)
    {
        Session session = {seats, omp_get_num_threads(), staffing};
        if (omp_get_thread_num() == 0) {
            double start = omp_get_wtime();
            lead(&session, work, argument);
            worked = omp_get_wtime() - start - session.waited;
        } else {
            FloatMode own = swap_float_mode(mode);
            session.is_busy = true;
            current = &session;
            help(&seats[omp_get_thread_num()], omp_get_thread_num(), session.threads);
            current = NULL;
            set_float_mode(own);
        }
    }
    return worked;
}

void parallel_session(Staffing *staffing, void (*work)(void *), void *argument) {
    if (staffing->threads <= 1) {
        lead(&(Session){.threads = 1, .staffing = staffing}, work, argument);
        return;
    }
    Shift shift = {.start = omp_get_wtime()};
    shift.is_alone = staffing_is_alone(staffing, shift.start);
    if (shift.is_alone)
        lead(&(Session){.threads = 1, .staffing = staffing}, work, argument);
    else
        shift.worked = lead_helpers(staffing, work, argument);
    shift.end = omp_get_wtime();
    staffing_learn(staffing, shift);
}

static void hand_out_here(void *tasks) {
    hand_out(current, tasks);
}

static void run_tasks(Tasks tasks) {
    if (tasks.count <= 1 || (current && current->is_busy)) {
        run_share(&tasks, 0, 1);
    } else if (current && current->staffing->threads >= tasks.count) {
        hand_out(current, &tasks);
    } else { // the first call of its size brings its own helpers, and the next session has them ready
        Session *outer = current;
        parallel_session(&(Staffing){tasks.count}, hand_out_here, &tasks);
        if (outer)
            outer->asked = (int)most(outer->asked, tasks.count);
    }
}

void parallel_for(int count, void (*task)(const void *context, int index), const void *context) {
    run_tasks((Tasks){.each = task, .context = context, .count = count});
}

void parallel_team(int count, void (*tasks)(const void *context, Range indices), const void *context) {
    run_tasks((Tasks){.together = tasks, .context = context, .count = count});
}
