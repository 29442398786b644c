/* One call from Java: its arguments copied in, and its failure thrown. */
#pragma once

#include "base/memory.h"
#include "shoal/read.h"

#include <jni.h>

/* A static method of the class shoal.Native. */
#define NATIVE(type, name, ...)                                                                    \
    JNIEXPORT type JNICALL Java_shoal_Native_##name(                                               \
        __attribute__((unused)) JNIEnv *env, __attribute__((unused)) jclass owner, __VA_ARGS__)

typedef struct Crossing {
    JNIEnv *env;
    jclass owner;
    Arena arena;
    ShoalError error;
} Crossing;

#define CROSSING ((Crossing){.env = env, .owner = owner})

/* Java holds each pointer as a long. */
static inline void *pointer_of(jlong handle) {
    return (void *)(intptr_t)handle; // NOLINT(performance-no-int-to-ptr): there is no other way
}

static inline jlong handle_of(const void *pointer) {
    return (jlong)(intptr_t)pointer;
}

/* A copy with a NUL after it; missing for a null array. */
ShoalText take_text(Crossing *crossing, jbyteArray array);

/* The strings of an array in which a NUL follows each. The list ends with NULL. */
const char *const *take_list(Crossing *crossing, jbyteArray array, size_t *count);

/* Whether all that was taken found room. */
bool crossing_ready(Crossing *crossing);

/* Frees what was taken. If the call has failed, it throws the error and gives false. */
bool crossing_end(Crossing *crossing);

/* Null for a missing text, and after throwing. */
jbyteArray give_text(Crossing *crossing, ShoalText text);

/* Ends the crossing with these bytes, and frees them. */
jbyteArray crossing_end_with(Crossing *crossing, ShoalBytes *bytes);
