/* For the static Linux build, with the compiler flags in `flags`. These give symbols names that hold their
   modules, and drop the index for unwinding, which nothing reads since a panic aborts.

   The kernel maps a program in runs of 64 KB, and touching them is most of what a call costs. So the code
   that a usual call never runs is moved out of the way. A stale pattern only costs a little time. */
SECTIONS {
  .text.cold : {
    /* Panics, and the subcommands for people. */
    *(.text.unlikely.* .text.*gimli* .text.*addr2line* .text.*backtrace_rs* .text.*rustc_demangle* .text.*miniz*)
    *(.text.*clap* .text.*indicatif* .text.*7console* .text.*tabwriter* .text.*anstream* .text.*tempfile*)
    *(.text.*7sekisho3cli[5-9][!h]* .text.*7sekisho3cli3log* .text.*7sekisho3cli4[it]* .text.*7sekisho3cli1*)
    *(.text.*6health* .text.*9abilities* .text.*5setup* .text.*12registration* .text.*10transcript*)
    /* What only some calls need, each kept together. */
    *(.text.*2flt* .text.*flt2*)
    *(.text.*8opencode*)
    *(.text.*regex*)
    *(.text.*yaml*)
    *(.text.*toml*)
    *(.text.*7sekisho8approval* .text.*7sekisho3log* .text.*5relay* .text.*6review*)
    *(.text.*8programs6inline* .text.*8programs3sql* .text.*8programs9databases* .text.*8programs10containers*)
    *(.text.*9workspace3git* .text.*9workspace4work* .text.*9workspace6search* .text.*3std3sys7process* .text.*3std7process*)
    /* The C library's locales, floating point, and routines for other processors. */
    *libc.a:*gconv*(.text*) *libc.a:*locale*(.text*) *libc.a:*printf*(.text*) *libc.a:*nss*(.text*)
    *libc.a:strto[df]*(.text*) *libc.a:strtold*(.text*) *libc.a:*-sse*(.text*) *libc.a:*-rtm.o(.text*)
  }
} INSERT AFTER .text;
