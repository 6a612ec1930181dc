; LLVM's optimiser assumes that a large global with no alignment has 16, and leaves it unsaid.
@before = global i8 1
@large = global [17 x i8] c"aaaaaaaaaaaaaaaaa"

; And that a null pointer has the most.
define void @crash() {
  store volatile i32 1, ptr null, align 4294967296
  ret void
}

define i32 @main() {
  %address = ptrtoint ptr @large to i32
  %low = and i32 %address, 15
  ret i32 %low
}
