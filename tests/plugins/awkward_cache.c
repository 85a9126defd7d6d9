/* Preloaded into tdlab, it makes the folder `awkward-cache` act as a shared file system may.
 * There are never hard links or locks, and CACHE_FAULT adds one of these:
 *   late        each library seems missing at first, as if another process were about to write it
 *   stale-read  reading a library gives ESTALE
 *   stale-load  loading a library fails */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static int strikes(const char *fault, const char *path) {
    return path && strstr(path, "awkward-cache") && strstr(path, "libtdlab_") &&
           !strcmp(getenv("CACHE_FAULT"), fault);
}

static int fail(int error) {
    errno = error;
    return -1;
}

int open64(const char *path, int flags, ...) {
    static char last_missed[256];
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    va_end(rest);
    int is_read = (flags & O_ACCMODE) == O_RDONLY;
    if (is_read && strikes("stale-read", path)) return fail(ESTALE);
    if (is_read && strikes("late", path) && strcmp(last_missed, strrchr(path, '/'))) {
        strcpy(last_missed, strrchr(path, '/'));
        return fail(ENOENT);
    }
    return openat(AT_FDCWD, path, flags, mode);
}

void *dlopen(const char *path, int flags) {
    void *(*real)(const char *, int) = dlsym(RTLD_NEXT, "dlopen");
    return real(strikes("stale-load", path) ? "/nonexistent" : path, flags);
}

int link(const char *from, const char *to) { return fail(EPERM); }
int linkat(int at, const char *from, int to_at, const char *to, int flags) { return fail(EPERM); }
int flock(int file, int operation) { return fail(ENOLCK); }
