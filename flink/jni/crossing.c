#include "flink/jni/crossing.h"

#include "base/error.h"
#include "base/text.h"

ShoalText take_text(Crossing *crossing, jbyteArray array) {
    JNIEnv *env = crossing->env;
    if (!array) return (ShoalText){0};
    jsize length = (*env)->GetArrayLength(env, array);
    char *bytes = ARENA_NEW(&crossing->arena, char, (size_t)length + 1);
    if (!bytes) return (ShoalText){0};
    (*env)->GetByteArrayRegion(env, array, 0, length, (jbyte *)bytes);
    return (ShoalText){bytes, (size_t)length};
}

const char *const *take_list(Crossing *crossing, jbyteArray array, size_t *count) {
    ShoalText all = take_text(crossing, array);
    size_t total = 0;
    for (size_t at = 0; at < all.length; at++) total += !all.bytes[at];
    const char **list = ARENA_NEW(&crossing->arena, const char *, total + 1);
    for (size_t i = 0, at = 0; list && i < total; at += strlen(list[i++]) + 1)
        list[i] = all.bytes + at;
    if (count) *count = total;
    return list;
}

bool crossing_ready(Crossing *crossing) {
    return !crossing->arena.failed || FAIL_MEMORY(&crossing->error);
}

static jbyteArray new_array(JNIEnv *env, ShoalText text) {
    jbyteArray array = (*env)->NewByteArray(env, (jsize)text.length);
    if (array && text.length)
        (*env)->SetByteArrayRegion(env, array, 0, (jsize)text.length, (const jbyte *)text.bytes);
    return array;
}

/* The message goes as bytes, since JNI's own strings are not quite UTF-8. */
static void throw_error(const Crossing *crossing) {
    JNIEnv *env = crossing->env;
    jmethodID make =
        (*env)->GetStaticMethodID(env, crossing->owner, "failure", "(I[B)Lshoal/ShoalException;");
    jbyteArray message = make ? new_array(env, text_of(crossing->error.message)) : NULL;
    if (!message) return;
    jobject failure = (*env)->CallStaticObjectMethod(env, crossing->owner, make,
                                                     (jint)crossing->error.status, message);
    if (!(*env)->ExceptionCheck(env)) (*env)->Throw(env, failure);
}

bool crossing_end(Crossing *crossing) {
    arena_free(&crossing->arena);
    if (crossing->error.status == SHOAL_OK) return true;
    throw_error(crossing);
    return false;
}

jbyteArray give_text(Crossing *crossing, ShoalText text) {
    if (!text.bytes) return NULL;
    if (text.length <= INT32_MAX) return new_array(crossing->env, text);
    error_set(&crossing->error, SHOAL_BAD_CALL, "%zu bytes are more than a Java array can hold",
              text.length);
    throw_error(crossing);
    return NULL;
}

jbyteArray crossing_end_with(Crossing *crossing, ShoalBytes *bytes) {
    ShoalText text = {bytes->data ? (const char *)bytes->data : "", bytes->length};
    jbyteArray array = crossing_end(crossing) ? give_text(crossing, text) : NULL;
    shoal_bytes_free(bytes);
    return array;
}
