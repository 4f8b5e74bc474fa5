#pragma once

#include "resolver/value/bind/bind_site.h"
