struct point { int x; unsigned y : 5; struct point *next; char name[4]; };

int total = 40;

__attribute__((weak)) void stop(void *pointer) {}

int measure(struct point *point, int scale) {
  int area = point->x * scale;
  {
    struct point copy = *point;
    stop(&copy);
  }
  return area + scale + total;
}

int main(void) {
  struct point point = {6, 3};
  return measure(&point, 7) != 89;
}
