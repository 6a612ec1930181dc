#include "stop.h"

#include "calls.h"
#include "memory.h"
#include "flow.h"
#include "scalars.h"

int main(void) {
  int32_t kept = seed * 3;
  stop(); // shows: kept counter global file_local greeting
  scalars(seed);
  memory(seed);
  calls(seed);
  flow(seed);
  out = kept;
  the_end();
  return 0;
}
