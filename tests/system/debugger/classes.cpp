#include "stop.h"

namespace shapes {
enum class Kind : uint8_t { flat = 1, solid = 200 };

int32_t made = 0;

struct Named {
  int32_t id;
  static int32_t last;
};
int32_t Named::last = -1;

class Sized {
protected:
  int64_t size;

public:
  Sized(int64_t size) : size(size) {}
  virtual int64_t volume(int32_t scale) const { return size; }
};

template <typename T> struct Box : Named, Sized {
  T side;
  Kind kind = Kind::solid;

  Box(T side) : Named{++made}, Sized(side * 3), side(side) { last = id; }

  OPAQUE int64_t volume(int32_t scale) const override {
    int64_t scaled = size * scale;
    stop(); // shows: this scaled
    return scaled + side + inner(scale);
  }

  __attribute__((always_inline)) int32_t inner(const int32_t &by) const {
    int32_t sum = hide(id + by);
    stop(); // shows: sum
    return sum;
  }
};

struct Left : virtual Named {
  int16_t left = -4;
};
} // namespace shapes

int main() {
  stop();
  shapes::Box<int16_t> box(seed);
  shapes::Left diamond = shapes::Left();
  diamond.id = 77;
  escape(&box);
  escape(&diamond);
  out = box.volume(seed); // shows: box diamond
  the_end();
  return 0;
}
