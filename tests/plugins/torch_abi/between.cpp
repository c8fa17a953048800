// It needs the host only for a library that it links.

#include "abi.h"

Word count_between() { return count_in_part(); }
