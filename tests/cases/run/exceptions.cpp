// Exceptions through our frames and the C++ library's, with values live in registers and on the stack.
// links: -lstdc++
// not interpreted: it throws.
// prints: ~inner ~outer caught diamond 7
// prints: range 3 4.5 1099511627776
// prints: ~again rethrown 11
// prints: 0 1 odd 3 odd 5 sum 128
// prints: ~cancelled ~first from a thread
// not with MSVC: its library is not at hand.
#include <cstdio>
#include <map>
#include <pthread.h>
#include <stdexcept>
#include <string>
#include <vector>

template <class Work> static void in_a_thread(Work work) {
  pthread_t thread;
  pthread_create(&thread, nullptr, [](void *work) { return (*static_cast<Work *>(work))(), work; }, &work);
  pthread_join(thread, nullptr);
}

struct Noisy {
  const char *name;
  ~Noisy() { std::printf("~%s ", name); }
};

struct Base { virtual ~Base() {} int code = 0; };
struct Left : virtual Base {};
struct Right : virtual Base { virtual const char *name() const = 0; };
struct Diamond : Left, Right {
  explicit Diamond(int number) { code = number; }
  const char *name() const override { return "diamond"; }
};

template <class T> [[gnu::noinline]] long double fail(T value) {
  Noisy inner{"inner"};
  throw value;
}

[[gnu::noinline]] static int odd_throws(int n, int, int, int, int, int, int, int, int, const char *last) {
  if (n % 2 == 0 && n) throw std::string(last);
  return n;
}

int main(int count, char **) {
  try {
    Noisy outer{"outer"};
    std::printf("%Lf", fail(Diamond(7)));
  } catch (int) {
    return 1;
  } catch (const Right &caught) {
    std::printf("caught %s %d\n", caught.name(), caught.code);
  }

  std::map<std::string, std::vector<int>> table{{"a", {1, 2, 3}}};
  int reached = count - 1;
  double real = count;
  long long wide = 1ll << (36 + count);
  try {
    for (;; reached++, real += 0.5, wide *= 2) real += table.at("a").at(reached) / 3 * 2;
  } catch (const std::logic_error &) {
    std::printf("range %d %g %lld\n", reached, real, wide);
  }

  try {
    try {
      throw 10 + count;
    } catch (...) {
      Noisy again{"again"};
      throw;
    }
  } catch (int number) {
    std::printf("rethrown %d\n", number);
  }

  // The stack pointer moves, and the call has arguments on the stack.
  int sum = 0, *room = static_cast<int *>(__builtin_alloca(16 * count));
  for (*room = 0; *room < 6; ++*room) {
    try {
      std::printf("%d ", odd_throws(*room, 1, 2, 3, 4, 5, 6, 7, 8, "odd"));
    } catch (const std::string &text) {
      std::printf("%s ", text.c_str());
      sum += 64;
    }
  }
  std::printf("sum %d\n", sum);

#ifdef _WIN32
  Noisy{"cancelled"};
#else
  in_a_thread([] { Noisy cancelled{"cancelled"}; pthread_exit(nullptr); });
#endif
  std::exception_ptr carried;
  in_a_thread([&] {
    try {
      Noisy first{"first"};
      throw std::runtime_error("from a thread");
    } catch (...) {
      carried = std::current_exception();
    }
  });
  try {
    std::rethrow_exception(carried);
  } catch (const std::exception &error) {
    std::puts(error.what());
  }
}
