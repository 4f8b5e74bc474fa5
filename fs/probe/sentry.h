/*
 * Sentries let a probe in the kernel wake the daemon. Its own events cannot: the signal is sent
 * from an interrupt, which might hit the probe and so interrupt its CPU for ever. A sentry is a
 * second event on the same site, for all processes, that the kernel switches off once it has
 * signalled.
 */
#pragma once

#include "fs/probe/definition.h"

/* Adds a descriptor to `sentries` for each of the definition's events. They start off duty. */
bool sentries_add(GArray *sentries, const struct definition *definition, int cpu, int signal,
		  GError **error);

/* Each posting allows one more signal. */
bool sentries_post(const GArray *sentries, bool on);
