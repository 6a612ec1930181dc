; A load from constant data is its bytes, in the target's order.
; level: -O3
; targets: x86_64 mips
@bytes = constant [8 x i8] c"\01\02\03\04\05\06\07\08"

define i32 @middle() {
  %value = load i32, ptr getelementptr (i8, ptr @bytes, i32 2), align 1
  ret i32 %value
}
