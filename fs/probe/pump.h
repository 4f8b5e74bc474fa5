/*
 * The pump is the thread that moves records from the kernel to whoever wants them. It takes turns a
 * short time apart while events flow, sleeps on the rings' signals while they do not, and leaves
 * alone a probe that nobody follows or counts, or whose readers have all fallen behind.
 */
#pragma once

#include "fs/probe/probe.h"

struct pump *pump_new(struct tree *tree, GError **error);
void pump_free(struct pump *pump);

void pump_run(struct pump *pump);
void pump_stop(struct pump *pump);

/* The rest need the lock. */

/* A probe has been installed, or its stream has ended. */
void pump_add(struct pump *pump, struct probe *probe);
void pump_drop(struct pump *pump, struct probe *probe);

/* The stream of all probes has its first reader, or has lost its last. */
void pump_open_timeline(struct pump *pump);
void pump_close_timeline(struct pump *pump);

/* Takes in all that has happened to a probe, or with NULL to the timeline, now. */
void pump_catch_up(struct pump *pump, struct probe *probe);

/* A probe's stream was changed behind the pump's back. */
void pump_announce(struct pump *pump, struct probe *probe);

/* A reader wants more. */
void pump_rouse(struct pump *pump);

/* Whether it has been a whole interval since records were last fetched. */
bool pump_is_due(const struct pump *pump);
