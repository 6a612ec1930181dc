; A struct value is its scalars, and an address is a pointer plus bytes.
; check: f(3, 4) = 7
%pair = type { i8, i32 }
define i32 @f(i32 %a, i32 %b) {
  %slot = alloca %pair
  %field = getelementptr %pair, ptr %slot, i32 0, i32 1
  store i32 %a, ptr %field
  %loaded = load i32, ptr %field
  %both = call {i32, i1} @llvm.sadd.with.overflow.i32(i32 %loaded, i32 %b)
  %sum = extractvalue {i32, i1} %both, 0
  ret i32 %sum
}
