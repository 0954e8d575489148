/* Reports quote names as refusals do. */
#include "base/quote.h"
