/* The canonical frame address (CFA): the stack pointer as it was before the function was called. */
#pragma once

#include "resolver/value/location/frame.h"

const struct term *frame_cfa(const struct frame_state *frame);
