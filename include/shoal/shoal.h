/* Shoal finds the structure in data streams from many places while they flow.
 *
 * One handle, ShoalJob, plays every role. Push rows into it and it is a site; ask it for a result
 * and it is a coordinator; pass reports and feedback between jobs and they span machines.
 * There is no global state. A job may be used by one thread at a time.
 * Every `error` argument may be NULL.
 */
#ifndef SHOAL_SHOAL_H
#define SHOAL_SHOAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SHOAL_VERSION "0.1.0"
#define SHOAL_API __attribute__((visibility("default")))

typedef enum ShoalStatus {
    SHOAL_OK = 0,
    SHOAL_BAD_CALL,  /* a wrong option or argument */
    SHOAL_BAD_DATA,  /* rows that the job cannot take */
    SHOAL_BAD_STATE, /* a damaged, truncated or foreign model, checkpoint or message */
    SHOAL_NO_MEMORY,
    SHOAL_IO_FAILED,
} ShoalStatus;

typedef struct ShoalError {
    ShoalStatus status;
    char message[1024];
} ShoalError;

/* Bytes that need not end in NUL. `bytes` is NULL for a missing value. */
typedef struct ShoalText {
    const char *bytes;
    size_t length;
} ShoalText;

/* The names of the columns that a job studies. Only `stats` takes text columns. */
typedef struct ShoalColumns {
    const char *const *numbers;
    size_t number_count;
    const char *const *texts;
    size_t text_count;
    const char *header; /* the line that stands above `records`, or NULL */
} ShoalColumns;

/* A block of rows. An array that the job's options do not call for may be NULL. */
typedef struct ShoalRows {
    size_t count;
    const double *numbers;    /* count x number_count, row after row; NaN is a missing value */
    const ShoalText *texts;   /* count x text_count, row after row */
    const ShoalText *groups;  /* with the option `by` or `truth` */
    const double *times;      /* with `time`: seconds since 1970 */
    const double *weights;    /* with `weight` */
    const ShoalText *records; /* each row as it was written: what `sample` keeps */
} ShoalRows;

typedef struct ShoalLabel {
    int64_t cluster; /* -1 for a row that cannot be placed */
    double distance; /* to its cluster, in the model's scale */
    int32_t column;  /* the column most responsible for that distance, or -1 */
    int32_t node;    /* with the option `nodes`, where the row goes; otherwise -1 */
    bool outlier;
} ShoalLabel;

/* Owned by the caller; release it with shoal_bytes_free. */
typedef struct ShoalBytes {
    uint8_t *data;
    size_t length;
} ShoalBytes;

typedef struct ShoalJob ShoalJob;
typedef struct ShoalResult ShoalResult;

SHOAL_API const char *shoal_version(void);
SHOAL_API void shoal_bytes_free(ShoalBytes *bytes);

/* ---- A job ---- */

/* `options` ends with NULL and holds the command line's options without their dashes, such as
 * {"method=kmeans", "k=8", "window=10000", NULL}. The methods are affinity (the default), kmeans,
 * spectral, stats and sample. Everything passed in is copied. */
SHOAL_API ShoalStatus shoal_job_new(const char *const *options, const ShoalColumns *columns,
                                    ShoalJob **job, ShoalError *error);
SHOAL_API void shoal_job_free(ShoalJob *job);
SHOAL_API const ShoalColumns *shoal_job_columns(const ShoalJob *job);

/* Gives the number of the feed with this name, and adds the feed if it is new. A feed is one
 * ordered stream of rows: one site, or as many as the option `sites` deals it to. */
SHOAL_API ShoalStatus shoal_feed(ShoalJob *job, const char *name, size_t *feed, ShoalError *error);

/* Takes a feed's next rows. How they are cut into blocks never changes a result. A block with a
 * number beyond 1e70, a negative weight or a missing array is refused whole, and the job goes on.
 * After any other failure the job refuses all further work. */
SHOAL_API ShoalStatus shoal_push(ShoalJob *job, size_t feed, const ShoalRows *rows,
                                 ShoalError *error);

/* Says that a feed has no more rows; pushing to it again reopens it. Under `decay` its rows go on
 * ageing as other feeds advance. If it `retires`, they also age out of a window of rows. */
SHOAL_API ShoalStatus shoal_feed_end(ShoalJob *job, size_t feed, bool retires, ShoalError *error);

/* ---- Results ---- */

/* The result over every row so far. Asking never changes what the job does next. */
SHOAL_API ShoalStatus shoal_result(ShoalJob *job, ShoalResult **result, ShoalError *error);
SHOAL_API void shoal_result_free(ShoalResult *result);

/* The result as one line of JSON, owned by the result; NULL when memory runs out. */
SHOAL_API const char *shoal_result_json(ShoalResult *result);

/* Read one part by a printf-style path such as "clusters/%zu/center/0". Where there is no such
 * part they give NaN, 0 and a missing text. */
SHOAL_API double shoal_result_number(const ShoalResult *result, const char *path, ...)
    __attribute__((format(printf, 2, 3)));
SHOAL_API size_t shoal_result_count(const ShoalResult *result, const char *path, ...)
    __attribute__((format(printf, 2, 3)));
SHOAL_API ShoalText shoal_result_text(const ShoalResult *result, const char *path, ...)
    __attribute__((format(printf, 2, 3)));

/* Labels rows by the job's clusters without learning from them. `labels` has rows->count places. */
SHOAL_API ShoalStatus shoal_assign(ShoalJob *job, const ShoalRows *rows, ShoalLabel *labels,
                                   ShoalError *error);

typedef struct ShoalPick {
    size_t index;  /* in the block */
    double weight; /* the number of rows that it stands for */
} ShoalPick;

/* A sample with the option `rate` holds no rows. This lists, in order, those that it keeps of the
 * block that has just been pushed to the feed. `picks` has rows->count places. */
SHOAL_API ShoalStatus shoal_kept(const ShoalJob *job, size_t feed, const ShoalRows *rows,
                                 ShoalPick *picks, size_t *count, ShoalError *error);

/* ---- State ---- */

/* A checkpoint holds everything: a job loaded from it goes on as if it had never stopped. A model
 * holds the summaries and the result so far, without the rows of unfinished batches. */
SHOAL_API ShoalStatus shoal_save_checkpoint(ShoalJob *job, ShoalBytes *bytes, ShoalError *error);
SHOAL_API ShoalStatus shoal_save_model(ShoalJob *job, ShoalBytes *bytes, ShoalError *error);

/* Opens a checkpoint, a model or feedback. `threads` is 0 for all cores. */
SHOAL_API ShoalStatus shoal_load(const void *data, size_t length, size_t threads, ShoalJob **job,
                                 ShoalError *error);

/* ---- Across machines ---- */

typedef enum ShoalReportKind {
    SHOAL_REPORT_NEWS,    /* may leave out what the job's earlier reports held */
    SHOAL_REPORT_WHOLE,   /* stands alone */
    SHOAL_REPORT_ENDED,   /* whole, and the last */
    SHOAL_REPORT_RETIRED, /* whole and the last; its rows age out of a window of rows */
} ShoalReportKind;

/* Summarises all that the job knows, received reports included, as the site called `name`. */
SHOAL_API ShoalStatus shoal_report(ShoalJob *job, const char *name, ShoalReportKind kind,
                                   ShoalBytes *bytes, ShoalError *error);

/* The job's model, for its sites. shoal_load opens it as a job that can assign rows. */
SHOAL_API ShoalStatus shoal_feedback(ShoalJob *job, ShoalBytes *bytes, ShoalError *error);

/* Takes a report or feedback. Repeats and their order change nothing. A message that is damaged,
 * or comes from a job with other options or columns, is refused and leaves the job as it was. */
SHOAL_API ShoalStatus shoal_receive(ShoalJob *job, const void *data, size_t length,
                                    ShoalError *error);

/* Closes an epoch at a coordinator: the reports received so far move its model on, and the cluster
 * ids and events of that moment become lasting. */
SHOAL_API ShoalStatus shoal_advance(ShoalJob *job, ShoalError *error);

#ifdef __cplusplus
}
#endif

#endif
