// flags: -fno-jump-tables
// check: ! readelf -SW $OBJ | grep -q rodata
void a(void), b(void), c(void), d(void), e(void), g(void);
void f(int x) {
  switch (x) {
  case 0:
    a();
    break;
  case 1:
    b();
    break;
  case 2:
    c();
    break;
  case 3:
    d();
    break;
  case 4:
    e();
    break;
  case 5:
    g();
  }
}
