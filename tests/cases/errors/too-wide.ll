; error: 2:16: a type must have 1 to 16384 bits
define void @f(i16385 %x) {
  ret void
}
