/* What this kernel's BPF can do. Distributions backport, so each is found out by trying it. */
#pragma once

#include "resolver/common/refusal.h"

struct features {
	bool has_sleepable_uprobes; /* their programs can fault pages in */

	/*
	 * bpf_get_func_ip at a kretprobe gives the address of its kprobe. That is the symbol's on
	 * x86 and arm64, but for 4 more behind an endbr64 before Linux 6.0; on ppc64le it is
	 * wherever in the first 16 bytes the kprobe sits.
	 */
	bool has_function_address;
	bool has_uprobe_address; /* the same at a uretprobe: that of its breakpoint */
};

/* Refuses, with what is missing, if no probe could work. */
bool features_detect(struct features *features, GError **error);
