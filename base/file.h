// Whole files and folders. Every error message names the path and the cause.
#pragma once

#include "base/error.h"
#include "base/vector.h"

// `data` is aligned for any type and has a terminator after its `size` bytes.
typedef struct {
    const char *data;
    size_t size;
} Bytes;

// Starts the name of a file that file_write() has not finished.
#define FILE_DRAFT_PREFIX ".draft-"

// Reads a file, or standard input for "-". Refuses one of more than `limit` bytes.
bool file_read(Arena *arena, const char *path, size_t limit, Bytes *bytes, Error *error);
// Replaces the file in one step: a reader, or a kill at any moment, sees the old content or the new. A symbolic
// link stays, and what it leads to is written.
bool file_write(const char *path, const void *data, size_t size, Error *error);
// Reads that many bytes from an open descriptor. False if it ends first.
bool file_read_all(int descriptor, void *data, size_t size);
// Writes every byte to an open descriptor; on failure `errno` has the cause.
bool file_write_all(int descriptor, const void *data, size_t size);
bool file_exists(const char *path);
bool file_is_regular(const char *path);
bool file_is_folder(const char *path);
// Whether both paths lead to one file, through any links, hard ones too. Neither need exist.
bool file_is_same(Arena *arena, const char *left, const char *right);
// Whether `inner` is `outer` or lies below it, through any links. Neither need exist.
bool file_is_within(Arena *arena, const char *inner, const char *outer);
// Makes the folder and its missing parents.
bool file_make_folder(const char *path, Error *error);
// Appends the sorted paths of a folder's entries, hidden ones aside; with `recursive`, of the files below it.
bool file_list(Arena *arena, const char *folder, bool recursive, Strings *paths, Error *error);
// A new private folder under $TMPDIR; NULL on failure.
const char *file_temporary_folder(Arena *arena, Error *error);
// Removes a file, or a folder with all that it holds. Does not follow links.
bool file_remove(const char *path, Error *error);
// The path of something that ships with mslfuzz (a worker, a fuzz target, the seeds, a translator build), given
// relative to the build folder. It is looked for from the running program, in a build and in an installation.
const char *file_shipped(Arena *arena, const char *name);
