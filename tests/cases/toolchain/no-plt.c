// flags: -fno-plt
// check: ! readelf -r $OBJ | grep -qE 'PLT32|CALL26'
int g(void);
int f(void) { return g() + 1; }
