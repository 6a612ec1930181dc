// Two objects, one with OTHER, that share inline functions and variables, and have constructors and thread-local data.
extern "C" int printf(const char *, ...);

inline int &count() { static int count; return count; }
template <class T> [[gnu::noinline]] T next(T step) { return count() += step; }
inline int first = next(100);
inline thread_local int shared_here = 5;
extern thread_local int own_here;
[[gnu::weak]] int absent();
int other(), chosen();

struct Shape {
  virtual double scale(int times, double by) { return times * by; }
};

#ifdef OTHER
// With MSVC, this makes a thunk that hands any arguments on.
double (Shape::*method)(int, double) = &Shape::scale;
thread_local int own_here = 30;
int other() { return next(1) + shared_here++ + first; }
int chosen() { return 2; }
[[gnu::constructor]] static void early() { next(1000); }
#else
[[gnu::weak]] int chosen() { return 1; }
[[gnu::destructor]] static void late() { printf("late\n"); }

extern double (Shape::*method)(int, double);

int main() {
  int theirs = other();
  printf("%g ", (Shape().*method)(3, 1.5));
  printf("%d %d %d %d %d %d ", theirs - first, next(2), shared_here, own_here, chosen(), absent != nullptr);
}
#endif
