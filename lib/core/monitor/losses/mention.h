#include "core/monitor/mention.h"
