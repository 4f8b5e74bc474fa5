/*
 * The requests that may take long, from their arrival to their end. A thread watches them: it shows
 * each one's progress on its caller's terminal, and answers for one whose caller is told to stop.
 */
#pragma once

#include "fs/tree/core/tree.h"

#include <linux/fuse.h>

struct requests;
struct fuse_request;

struct requests *requests_start(struct tree *tree);

/* None may be under way. */
void requests_stop(struct requests *requests);

/* A copy of the message, for `request_serve`. It is watched from now on if it `may_take_long`. */
struct fuse_request *requests_add(struct requests *requests, const struct fuse_in_header *message,
				  bool may_take_long);

/* Deals with a message that concerns a watched request, and says if it was one. Never waits. */
bool requests_intercept(struct requests *requests, const struct fuse_in_header *message);

/* Has libfuse carry it out, as this thread's work, and frees it. */
void request_serve(struct fuse_request *request);

/* Answers without libfuse, whose own answer the kernel then refuses. */
bool request_fail(const struct tree *tree, const struct fuse_in_header *message, int code);
