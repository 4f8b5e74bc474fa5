#pragma once

#define PROBEFS_VERSION "0.1.0"
