// Float operations in each rounding mode, with the exceptions that they raise.
#include <fenv.h>
#include <math.h>
#include <stdio.h>

#ifdef FLAGS
#define RAISED fetestexcept(FE_ALL_EXCEPT)
#else
#define RAISED 0
#endif
#define SEE(value) do { \
    feclearexcept(FE_ALL_EXCEPT); \
    __auto_type seen = value; \
    int raised = RAISED; \
    printf("%s %a %x\n", #value, seen == seen ? (double)seen : 0, raised); \
  } while (0)

int main(void) {
  static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  for (int i = 0; i < 4; i++) {
    double one = 1, three = 3, zero = 0, nan = NAN, big = 1e308;
    fesetround(modes[i]);
    SEE(one / three); SEE(one - one); SEE(big * big); SEE(one / zero); SEE((float)(one / three)); SEE(one + 1e-30);
    SEE(sqrt(three)); SEE(fma(one / three, three, -one)); SEE(rint(three / 2)); SEE(lrint(three / 2)); SEE(floor(three / 2));
    SEE(nan < one); SEE(nan == one); SEE(one < three); SEE((int)(three / 2)); SEE((unsigned long)three); SEE((unsigned)three);
    SEE((double)(0x7ffffffffffffff1 + i)); SEE((float)(0xfffffffffffffff1 + i)); SEE((double)(unsigned long)(i - i)); SEE((float)(0xfffffff1u + i));
    SEE(((void)(zero / zero), one));
  }
}
