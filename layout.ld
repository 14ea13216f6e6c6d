/* Moves the code that a hook call never runs out of the way of the code that it does. The kernel maps a
   program in runs of 64 KB, and each run that a call touches costs about as much as judging the call. */
SECTIONS {
  .text.cold : {
    *(.text.unlikely.* .text.*clap* .text.*indicatif* .text.*7console* .text.*tabwriter* .text.*anstream* .text.*tempfile*)
    *(.text.*gimli* .text.*addr2line* .text.*backtrace_rs* .text.*rustc_demangle* .text.*miniz* .text.*3flt* .text.*2flt* .text.*flt2*)
    *(.text.*7sekisho3cli[5-9][!h]* .text.*7sekisho3cli3log* .text.*7sekisho3cli4[it]* .text.*7sekisho3cli1*)
    *(.text.*6health* .text.*9abilities* .text.*5setup* .text.*12registration* .text.*10transcript* .text.*8opencode*)
    *(.text.*regex_automata* .text.*5regex* .text.*regex_syntax3hir*)
    *(.text.*regex_syntax*)
    *(.text.*yaml*)
    *(.text.*toml*)
    *(.text.*7sekisho8approval* .text.*7sekisho3log* .text.*5relay* .text.*6review*)
    *(.text.*8programs6inline* .text.*8programs3sql* .text.*8programs9databases* .text.*8programs10containers*)
    *(.text.*9workspace3git* .text.*9workspace4work* .text.*9workspace6search* .text.*3std3sys7process* .text.*3std7process*)
    *libc.a:*gconv*(.text*) *libc.a:*locale*(.text*) *libc.a:*printf*(.text*) *libc.a:*nss*(.text*)
    *libc.a:strto[df]*(.text*) *libc.a:strtold*(.text*) *libc.a:*-sse*(.text*) *libc.a:*-rtm.o(.text*)
    
  }
  /* A panic aborts, so nothing reads the tables for unwinding. */
  /DISCARD/ : { *sekisho-*.o(.eh_frame) }
} INSERT AFTER .text;
