// Preloaded, it makes a file system misbehave for the files whose path contains FAIL_UNDER.
//
// The call of the kind FAIL_CALL that has the number FAIL_AT, from 1, fails and is noted in the file
// FAIL_NOTE. The kinds are write, close, rename and open. Hard links never work.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static int calls;

static int is_due(const char *kind, const char *path) {
    if (strcmp(kind, getenv("FAIL_CALL")) != 0 || !strstr(path, getenv("FAIL_UNDER"))) return 0;
    if (__sync_add_and_fetch(&calls, 1) != atoi(getenv("FAIL_AT"))) return 0;
    REAL(close)(creat(getenv("FAIL_NOTE"), 0644));
    return 1;
}

static int is_due_for(const char *kind, int descriptor) {
    char link[64], path[4096] = "";
    if ((fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY) return 0;
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, path, sizeof path - 1) > 0 && is_due(kind, path);
}

static int fail(int reason) {
    errno = reason;
    return -1;
}

ssize_t write(int descriptor, const void *bytes, size_t count) {
    return is_due_for("write", descriptor) ? fail(ENOSPC) : REAL(write)(descriptor, bytes, count);
}

// As on NFS with a full quota: the writes seemed to work, but a new file is empty.
int close(int descriptor) {
    if (!is_due_for("close", descriptor)) return REAL(close)(descriptor);
    int is_new = lseek(descriptor, 0, SEEK_CUR) > 0 && !(fcntl(descriptor, F_GETFL) & O_APPEND);
    if (is_new && ftruncate(descriptor, 0) != 0) abort();
    REAL(close)(descriptor);
    return fail(EDQUOT);
}

int rename(const char *from, const char *to) {
    return is_due("rename", to) ? fail(EIO) : REAL(rename)(from, to);
}

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    va_end(rest);
    int is_read = (flags & O_ACCMODE) == O_RDONLY;
    return is_read && is_due("open", path) ? fail(ESTALE) : REAL(open64)(path, flags, mode);
}

int link(const char *from, const char *to) { return fail(EPERM); }

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
    return fail(EPERM);
}

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags) {
    return fail(EINVAL);
}
