/* A file that reads as it was when it was opened. */
#pragma once

#include "fs/tree/core/handle.h"

/* Opens a file whose kind has `text`. */
struct handle *text_file_open(struct node *node, GError **error);

/* The same for one who will not read it. */
struct handle *text_file_open_empty(struct node *node);

/* `measure` for such a kind, if its `text` asks neither the kernel nor a parser. */
void text_file_measure(struct node *node, struct stat *about);

/* The same for a text that is had in another way. */
void text_measure(struct node *node, const GString *text, struct stat *about);
void text_measure_digest(struct node *node, size_t size, guint digest, struct stat *about);

/* A thread that has the file open for reading, as `tar` does, is told the size of its snapshot. */
void text_file_measure_for(pid_t thread, struct node *node, struct stat *about);
