/* One job as the command runs it: its inputs, its engine, and whatever watches it. */
#pragma once

#include "cli/call.h"
#include "cli/row_files.h"
#include "cli/run.pb-c.h"
#include "engine/engine.h"

typedef struct Input {
    const char *name;
    ReaderSetup setup;
    Reader *reader;
    ShoalRows block;
    size_t used;   /* rows of the block that the engine has taken */
    double waited; /* seconds spent waiting for it */
    size_t noted;  /* bytes of its reader's note that the user has heard */
    bool live, ended;
} Input;

/* Something that follows a run, such as the dashboard. Any function may be NULL. */
typedef struct Watcher {
    void *self;
    /* Rows that an input's feed has just taken. */
    bool (*rows)(void *self, Run *run, size_t input, const ShoalRows *rows, Error *error);
    /* About every 50 ms, between blocks of rows. The engine is NULL until the columns are known. */
    bool (*tick)(void *self, Run *run, Error *error);
    /* Each result and each early estimate. */
    bool (*result)(void *self, Run *run, const Value *result, bool final, Error *error);
    /* Adds to a result before anyone sees it. */
    bool (*describe)(void *self, Run *run, Value *result, Error *error);
    /* Adds its own state to a checkpoint, with bytes that live in the arena. */
    bool (*save)(void *self, Run *run, Progress__Run *progress, Arena *arena, Error *error);
    /* Comes before any input is opened, with what it saved; that is empty in a new run. */
    bool (*resume)(void *self, Run *run, const Progress__Run *progress, Error *error);
    /* The inputs and the engine are open, and no row has been taken. */
    bool (*opened)(void *self, Run *run, Error *error);
    /* A checkpoint is safely on disk. */
    bool (*checkpointed)(void *self, Run *run, Error *error);
    /* Last of all, and whether or not the run has failed. It releases `self`. */
    bool (*close)(void *self, Run *run, bool succeeded, Error *error);
} Watcher;

enum { MOST_WATCHERS = 12 };

struct Run {
    Call *call;
    const Method *method;
    Pool *pool;
    Engine *engine;
    Input *inputs; /* input N is the engine's feed N */
    size_t input_count;
    RowFiles labels, nodes;
    Watcher watchers[MOST_WATCHERS];
    size_t watcher_count;

    /* Set these between run_begin and run_open to change how the job is opened. */
    const char *feed_name;             /* for a lone input; with several, a prefix to their names */
    const ShoalColumns *fixed_columns; /* read exactly these */
    LabelSink *label_sink;             /* also hears every label, with `label_owner` */
    void *label_owner;
    bool silent;      /* print no results */
    bool starts_anew; /* a resumed run is given only the rows that it has not yet had */

    size_t stride;       /* a watcher may ask to hear of rows at least this often; 0 for no limit */
    struct Early *early; /* while estimates are made beside the exact pass */
    bool stopping;       /* a watcher sets this to end the run as an interrupt would */
    uint64_t pause_rows; /* a watcher may ask to hear of rows when the job has just this many */
    bool changed;        /* the result is new, even if the rows are as many as before */
    bool resumed, live, drew_seed;
    double started, newest_time;
    double last_tick, last_result, next_checkpoint;
    uint64_t emitted_rows, checkpointed_rows, results;
    uint64_t note_hash;
    Buffer out;
    Arena arena;
};

/* A job goes begin, open, flow, finish, close. run_close always follows run_begin; it gives the
 * run's outcome, and keeps the error of a run that has not `succeeded`. */
bool run_begin(Run *run, Call *call, Error *error);
bool run_open(Run *run, Error *error);
bool run_flow(Run *run, Error *error);
bool run_finish(Run *run, Error *error);
bool run_close(Run *run, bool succeeded, Error *error);

/* In place of run_open, for a run whose rows come as reports. Without a checkpoint to resume from,
 * it has no engine until it is given columns. */
bool run_open_without_inputs(Run *run, Error *error);
bool run_take_columns(Run *run, const ShoalColumns *columns, Error *error);

void run_watch(Run *run, Watcher watcher);

/* Calls one function of each watcher that has it, while they succeed. */
#define RUN_TELL(done, run, event, ...)                                                            \
    for (const Watcher *told = (run)->watchers;                                                    \
         (done) && told < (run)->watchers + (run)->watcher_count; told++)                          \
    (done) = !told->event || told->event(told->self, (run), __VA_ARGS__)

/* Gives watchers their turn, and emits a result or saves a checkpoint if one is due by the clock.
 */
bool run_tick(Run *run, Error *error);

/* Makes the result so far in the arena, with what only the command knows added to it. */
bool run_describe(Run *run, Arena *arena, Value **result, Error *error);

/* Prints the result so far and shows it to the watchers. */
bool run_emit(Run *run, bool final, Error *error);

/* The same for a result that is already made. */
bool run_show(Run *run, const Value *result, bool final, Error *error);

ReadProgress run_progress(const Run *run);

/* cluster, partition, stats and sample. */
bool job_command(Call *call, Error *error);
