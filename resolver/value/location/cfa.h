/* The canonical frame address (CFA): the stack pointer as it was just before the call. */
#pragma once

#include "resolver/value/location/frame.h"

const struct term *frame_cfa(const struct frame_state *frame);
