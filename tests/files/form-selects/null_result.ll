; A result that may be null keeps its branch, for a caller to thread its own test through.
; alone
define ptr @f(ptr %next, ptr %end) {
entry:
  %c = icmp eq ptr %next, %end
  br i1 %c, label %none, label %done
none:
  br label %done
done:
  %r = phi ptr [null, %none], [%next, %entry]
  ret ptr %r
}
