# What Rust's MSVC target expects of Microsoft's C runtime, and MinGW's lacks or names otherwise.
    .text
    .globl __chkstk
__chkstk:
    jmp ___chkstk_ms

    .data
    .globl _fltused
    .globl "??_7type_info@@6B@"
_fltused:
"??_7type_info@@6B@":
    .quad 0
