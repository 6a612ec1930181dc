; check: llvm-objdump-22 -d $OBJ | grep -qE "mfence|lock|dmb|sync"
; A line break means nothing in LLVM IR.
declare i32 @getpid()
define i32 @main() {
  call i32 @getpid() fence seq_cst
  ret i32 0
}
