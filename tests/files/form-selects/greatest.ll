; Of floats, only the lesser or the greater of two is chosen by a select.
; alone
define float @greatest(float %best, float %a, float %b) {
entry:
  %x = fadd float %a, %b
  %c = fcmp olt float %best, %x
  br i1 %c, label %better, label %done
better:
  br label %done
done:
  %r = phi float [%x, %better], [%best, %entry]
  ret float %r
}
define float @other(float %best, float %a, float %b) {
entry:
  %x = fadd float %a, %b
  %c = fcmp olt float %best, %a
  br i1 %c, label %better, label %done
better:
  br label %done
done:
  %r = phi float [%x, %better], [%best, %entry]
  ret float %r
}
