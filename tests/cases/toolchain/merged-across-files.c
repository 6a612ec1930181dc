// other: same
// Equal strings and constants of two files become one, and a pointer into one, or past it, moves with it.
#include <string.h>
#include <wchar.h>
const char *text(void), *end(void);
const wchar_t *wide(void);
double scale(double);
#ifdef OTHER
const char *text(void) { return "the same text"; }
const char *end(void) { return "first" + sizeof "first"; }
const wchar_t *wide(void) { return L"wide text"; }
double scale(double x) { return x * 1.2345 + 6.789; }
#else
const char *volatile table[] = {"another", "the same text" + 4, "with\0zero"};
volatile double one = 1;
int main(void) {
  return !(table[1] == text() + 4 && wide() == L"wide text" && !strcmp(end() - sizeof "first", "first") &&
           !strcmp(table[2] + 5, "zero") && scale(one) == one * 1.2345 + 6.789 && scale(0) == 6.789);
}
#endif
