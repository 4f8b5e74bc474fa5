/* The part of engine.h that hands over what the kernel has counted. */
#include "fs/engine/capture_parts.h"

bool capture_can_count(G_GNUC_UNUSED const struct capture *capture)
{
	return false;
}

void capture_set_output(G_GNUC_UNUSED struct capture *capture, G_GNUC_UNUSED bool counts,
			G_GNUC_UNUSED bool sends)
{
}

void capture_close_counts(G_GNUC_UNUSED struct capture *capture)
{
}

void capture_take_counts(G_GNUC_UNUSED struct capture *capture,
			 G_GNUC_UNUSED struct count_taker *taker)
{
}

bool capture_counts_are_due(G_GNUC_UNUSED const struct capture *capture)
{
	return false;
}
