#include "driver/files.h"

#include "driver/report.h"
#include "driver/words.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// The calls on signal sets fail only for a signal that does not exist.
sigset_t interrupts_hold(void) {
  sigset_t held, previous;
  sigemptyset(&held);
  sigaddset(&held, SIGINT);
  sigaddset(&held, SIGTERM);
  sigaddset(&held, SIGHUP);
  sigaddset(&held, SIGQUIT);
  sigprocmask(SIG_BLOCK, &held, &previous);
  return previous;
}

void interrupts_restore(const sigset_t *mask) { sigprocmask(SIG_SETMASK, mask, NULL); }

bool file_is_same(const char *a, const char *b) {
  struct stat first, second;
  return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

// The functions that return an int return 0 or an errno.
int file_write_all(int fd, Bytes contents) {
  while (contents.length) {
    ssize_t written = write(fd, contents.bytes, contents.length);
    if (written < 0)
      return errno;
    contents.bytes += written;
    contents.length -= (size_t)written;
  }
  return 0;
}

static int write_and_close(int fd, Bytes contents) {
  int error = file_write_all(fd, contents);
  return close(fd) != 0 && !error ? errno : error;
}

// A device or a pipe must stay what it is.
static int write_in_place(const char *path, Bytes contents) {
  int fd = open(path, O_WRONLY | O_CLOEXEC);
  return fd < 0 ? errno : write_and_close(fd, contents);
}

// Only root can give a file away, and anyone else keeps at least its group if they are in that.
static int adopt(int fd, const struct stat *old) {
  if (fchown(fd, old->st_uid, old->st_gid) != 0 && fchown(fd, (uid_t)-1, old->st_gid) != 0 &&
      errno != EPERM && errno != EINVAL)
    return errno;
  return 0;
}

// `old` is the file to stand in for, if any. That is someone's work, so the new one is synced.
static int fill(int fd, Bytes contents, mode_t mode, const struct stat *old) {
  int error = old ? adopt(fd, old) : 0;
  if (!error)
    error = file_write_all(fd, contents);
  if (!error && (fchmod(fd, mode) != 0 || (old && fsync(fd) != 0)))
    error = errno;
  return close(fd) != 0 && !error ? errno : error;
}

static int fill_and_rename(Arena *arena, const char *path, Bytes contents, mode_t mode,
                           const struct stat *old) {
  int folder_length = (int)(basename(path) - path);
  char *temporary = arena_printf(arena, "%.*s" FILE_TEMPORARY_PREFIX "XXXXXX", folder_length, path);
  int fd = mkostemp(temporary, O_CLOEXEC);
  if (fd < 0)
    return errno;
  int error = fill(fd, contents, mode, old);
  if (!error && rename(temporary, path) != 0)
    error = errno;
  if (error && unlink(temporary) != 0)
    report_error("cannot remove '%s': %s", temporary, strerror(errno));
  return error;
}

static int write_by_rename(Arena *arena, const char *path, Bytes contents, mode_t mode,
                           const struct stat *old) {
  char target[PATH_MAX]; // A symbolic link is followed, not replaced.
  sigset_t mask = interrupts_hold();
  int error = fill_and_rename(arena, realpath(path, target) ? target : path, contents, mode, old);
  interrupts_restore(&mask);
  return error;
}

// The open descriptor that the path names, or -1. A rename would take its file from all who share
// it.
static int descriptor_named(const char *path) {
  if (strcmp(path, "/dev/stdout") == 0)
    return STDOUT_FILENO;
  if (strcmp(path, "/dev/stderr") == 0)
    return STDERR_FILENO;
  if (!has_prefix(path, "/dev/fd/") && !has_prefix(path, "/proc/self/fd/"))
    return -1;
  const char *digits = strstr(path, "/fd/") + strlen("/fd/");
  char *end = NULL;
  long number = strtol(digits, &end, 10);
  return end != digits && !*end && number >= 0 && number <= INT_MAX ? (int)number : -1;
}

int file_try_write(Arena *arena, const char *path, Bytes contents, FileMode mode) {
  int fd = descriptor_named(path);
  if (fd >= 0)
    return file_write_all(fd, contents);
  struct stat status;
  if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
    return write_in_place(path, contents);
  mode_t mask = umask(0);
  umask(mask);
  return write_by_rename(arena, path, contents, mode & ~mask, NULL);
}

bool file_replace(Arena *arena, const char *path, Bytes contents) {
  struct stat old;
  int error = stat(path, &old) != 0 || access(path, W_OK) != 0
                  ? errno
                  : write_by_rename(arena, path, contents, old.st_mode & ALLPERMS, &old);
  return !error || report_error("cannot write '%s': %s", path, strerror(error));
}

bool file_write(Arena *arena, const char *path, Bytes contents, FileMode mode) {
  if (strcmp(path, "-") == 0) {
    int error = file_write_all(STDOUT_FILENO, contents);
    return !error || report_error("cannot write to standard output: %s", strerror(error));
  }
  int error = file_try_write(arena, path, contents, mode);
  return !error || report_error("cannot write '%s': %s", path, strerror(error));
}

static int read_all(Arena *arena, int fd, Bytes *contents) {
  struct stat status;
  if (fstat(fd, &status) != 0)
    return errno;
  size_t size = (size_t)status.st_size;
  char *bytes = arena_alloc(arena, size + 1);
  for (size_t done = 0; done < size;) {
    ssize_t count = read(fd, bytes + done, size - done);
    if (count <= 0)
      return count < 0 ? errno : EIO;
    done += (size_t)count;
  }
  *contents = (Bytes){bytes, size};
  return 0;
}

int file_try_read(Arena *arena, const char *path, Bytes *contents) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  int error = fd < 0 ? errno : read_all(arena, fd, contents);
  if (fd >= 0 && close(fd) != 0 && !error)
    error = errno;
  return error;
}

bool file_read(Arena *arena, const char *path, Bytes *contents) {
  int error = file_try_read(arena, path, contents);
  return !error || report_error("cannot read '%s': %s", path, strerror(error));
}
