/* Memory that lives as long as the binding of one site. */
#pragma once

#include "resolver/common/owned.h"

#include <glib.h>

struct pool;

struct pool *pool_new(void);
void pool_free(struct pool *pool);
DEFINE_OWNED(pool, pool_free)

void *pool_copy(struct pool *pool, const void *data, size_t size);
const char *pool_printf(struct pool *pool, const char *format, ...) G_GNUC_PRINTF(2, 3);
