/* What sites and coordinators say to one another, to bytes and back. */
#pragma once

#include "net/net.pb-c.h"
#include "net/pieces.h"

/* Appends the letter, with its body compressed. */
bool letter_pack(const Net__Letter *letter, Buffer *out, Error *error);

/* NULL, with the error set, if the message is no letter. */
const Net__Letter *letter_open(const Message *message, Arena *arena, Error *error);

/* Whether a job or a site may have this name. */
bool name_is_valid(const char *name);
