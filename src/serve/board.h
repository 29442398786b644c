/* What a job has posted for its viewers: the latest of a few documents, and a bounded history of
 * frames. The job's thread posts; any thread may read, and never holds the job up. */
#pragma once

#include "base/buffer.h"
#include "shoal/shoal.h"

#include <stdatomic.h>

enum { MOST_FRAMES = 160, MOST_HISTORY_BYTES = 6 << 20, POST_MARGIN = 32 };

/* Unchanging text, shared until its last holder releases it. */
typedef struct Post {
    atomic_uint holders;
    uint64_t serial; /* rises with each post to a board, from 1 */
    double seconds;  /* of a frame, into the run */
    size_t length;
    char margin[POST_MARGIN]; /* where the server puts a WebSocket header */
    char bytes[];
} Post;

/* NULL when memory runs out. */
Post *post_new(ShoalText text);
void post_release(Post *post);

typedef enum Topic { TOPIC_STATUS, TOPIC_RESULT, TOPIC_FIGURES, TOPIC_PACE, TOPIC_COUNT } Topic;

typedef struct Board Board;
Board *board_new(void);
void board_free(Board *board);

/* Both are false when memory runs out, now or when the text was made. */
bool board_post(Board *board, Topic topic, const Buffer *text);
bool board_add_frame(Board *board, double seconds, const Buffer *text);

/* These give a post to release, or NULL. */
Post *board_latest(Board *board, Topic topic);
Post *board_newest_frame(Board *board);
Post *board_frame_after(Board *board, uint64_t serial);

/* The serial that the next post will have. */
uint64_t board_next_serial(Board *board);

/* The serials of the frames still kept, oldest first; gives their count. */
size_t board_kept(Board *board, double serials[MOST_FRAMES]);
