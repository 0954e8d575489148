/* The native half of mapbox.Context. */
#include "api/mapbox.h"

#include <errno.h>
#include <jni.h>
#include <string.h>

static jint checked(JNIEnv *java, int result)
{
    if (result >= 0)
        return result;
    const char *reason =
        errno == ENOSYS ? "the program is not running under mapbox" : strerror(errno);
    jclass exception = (*java)->FindClass(java, "java/io/IOException");
    if (exception != NULL)
        (void)(*java)->ThrowNew(java, exception, reason);
    return result;
}

#define NATIVE(name, call, ...)                                                                 \
    JNIEXPORT jint Java_mapbox_Context_native##name(JNIEnv *java, jclass class, ##__VA_ARGS__); \
    JNIEXPORT jint Java_mapbox_Context_native##name(JNIEnv *java, jclass class, ##__VA_ARGS__)  \
    {                                                                                           \
        (void)class;                                                                            \
        return checked(java, call);                                                             \
    }

NATIVE(Create, mapbox_context_create(simulate ? MAPBOX_SIMULATE : MAPBOX_OFF), jboolean simulate)
NATIVE(Enter, mapbox_context_enter(context), jint context)
NATIVE(Leave, mapbox_context_leave())
NATIVE(Current, mapbox_context_current())
NATIVE(Commit, mapbox_context_commit(context), jint context)
NATIVE(Destroy, mapbox_context_destroy(context), jint context)
