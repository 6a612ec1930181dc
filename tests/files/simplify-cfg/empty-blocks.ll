; An empty block is bypassed, unless the way into it is no plain branch.
; level: -O3
; alone
; check: plain(0, 5) = 7
; check: plain(1, 5) = 5
; check: among_others(0, 6) = 7
; check: among_others(2, 6) = 3
define i32 @personality() {
  ret i32 0
}

define i32 @plain(i32 %a, i32 %b) {
entry:
  %is_zero = icmp eq i32 %a, 0
  br i1 %is_zero, label %empty, label %join
empty:
  br label %join
join:
  %result = phi i32 [7, %empty], [%b, %entry]
  ret i32 %result
}

define i32 @after_invoke(i1 %calls, ptr %callee, i32 %b) personality ptr @personality {
entry:
  br i1 %calls, label %call, label %join
call:
  invoke void %callee() to label %empty unwind label %pad
empty:
  br label %join
pad:
  %exception = landingpad { ptr, i32 } cleanup
  br label %join
join:
  %result = phi i32 [%b, %empty], [1, %pad], [2, %entry]
  ret i32 %result
}

define i32 @among_others(i32 %a, i32 %b) {
entry:
  %is_zero = icmp eq i32 %a, 0
  br i1 %is_zero, label %empty, label %other
empty:
  br label %join
other:
  %quotient = udiv i32 %b, %a
  br label %join
join:
  %result = phi i32 [7, %empty], [%quotient, %other]
  ret i32 %result
}
