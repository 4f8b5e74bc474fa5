/* The texts in which a probe shows its summary. */
#pragma once

#include <stddef.h>

enum summary_file {
	FILE_TOP,
	FILE_HIST,
	FILE_SUMMARY,
	FILE_SUMMARY_JSON,
	FILE_FLAME,
	SUMMARY_FILES,
};

struct text_digest {
	size_t size;
	unsigned hash;
};
