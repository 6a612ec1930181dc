// only: x86_64, which has no other way to make this constant
// check: readelf -SW $OBJ | grep -qE 'rodata.cst8 .* 08 +AM'
double f(double x) { return x * 1.2345; }
