// only: x86_64, which has no other way to make this constant
// check: readelf -SW $OBJ | grep -qE 'rodata.cst16 .* 10 +AM'
typedef double pair __attribute__((vector_size(16)));
pair f(pair x) { return x * (pair){1.2345, 6.789}; }
