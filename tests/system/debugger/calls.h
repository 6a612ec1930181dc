// Outer frames: inlined calls, registers that a call clobbers, entry values and tail calls.

INLINE int32_t innermost(int32_t depth) {
  int32_t doubled = depth * 2;
  out = doubled; // break, shows: depth doubled
  stop(); // shows: doubled
  return hide(doubled) + 1;
}

INLINE int32_t middle(int32_t given) {
  int32_t before = hide(given + 5);
  int32_t after = innermost(before); // shows: before
  return after + before;
}

OPAQUE void inlines_twice(int32_t x) {
  int32_t first = middle(x); // shows: x
  int32_t second = middle(first); // shows: x
  out = second + x;
}

OPAQUE void forgets(int32_t argument, int32_t constant) {
  int32_t dead = seed + 17;
  double dead_real = seed * 0.5;
  out = dead + argument + constant;
  real_out = dead_real;
  stop();
  out = 0;
}

// Only its caller still knows these.
OPAQUE void entry_values(int32_t argument, int32_t constant) {
  out = argument + constant;
  stop(); // shows: argument constant
  argument = seed;
  out = argument;
  stop();
  out = 0;
}

// These entry values are wanted in the frame of an inlined call.
OPAQUE void relays(int32_t relayed) {
  stop();
  out = 0;
}

INLINE void inlined_relay(int32_t inner) {
  relays(inner);
  out = 0;
}

OPAQUE void relays_inlined(int32_t outer) {
  int32_t other = seed * 5;
  inlined_relay(outer); // shows: other
  out = other;
}

OPAQUE int32_t last(int32_t passed) {
  out = passed;
  stop();
  return seed;
}

OPAQUE int32_t jumps(int32_t passed) {
  return last(passed + 1); // tail
}

OPAQUE int32_t jumps_through(int32_t passed, int32_t (*to)(int32_t)) {
  return to(passed + 2); // tail
}

// Each is entered again by a tail call, with an argument that its first caller did not pass.
OPAQUE int32_t pong(int32_t turns);

OPAQUE int32_t ping(int32_t turns) {
  if (turns > 0)
    return pong(turns - 1); // tail
  out = turns;
  stop();
  return seed;
}

OPAQUE int32_t pong(int32_t turns) {
  return ping(turns); // tail
}

OPAQUE int32_t recurses(int32_t depth) {
  int32_t own = hide(depth * 1111);
  if (depth > 0)
    out = recurses(depth - 1); // shows: own
  else
    stop(); // shows: own
  return own;
}

OPAQUE void calls(int32_t x) {
  inlines_twice(x);
  forgets(seed + 1, seed + 2);
  entry_values(x, 4242); // shows: x
  relays_inlined(x);
  out = jumps(x);
  out = jumps_through(x, last);
  out = ping(2);
  out = recurses(2);
  out = x;
}
