/* For the static Linux build, with the compiler flags in `flags`. These give symbols names that hold their
   modules, and drop the index for unwinding, which nothing reads since a panic aborts.

   The kernel maps a program in runs of 64 KB, and touching them is most of what a call costs. So the code
   that a usual call never runs is moved out of the way. A stale pattern only costs a little time. */
SECTIONS {
  /* The standard library's helpers are shared, but each is named for just one of the crates that use it. */
  .text.shared : {
    *(.text.*5alloc7raw_vec* .text.*5alloc3vecINtB* .text.*5alloc3vec[19]*_[ei]* .text.*13drop_in_place* .text.*9drop_slow*)
    *(.text.*4core3str[e17]* .text.*5alloc3str1* .text.*5alloc5slice* .text.*5alloc6borrowI* .text.*4core3fmtR*)
    *(.text.*4core5slice[S235]* .text.*4core4hash3sip* .text.*14reserve_rehash* .text.*4once5futex* .text.*8OnceLock*)
    *(.text.*3std7process4exit* .text.*skip_to_escape_slow*)
    *libc.a:str*spn-sse*(.text*) *libc.a:strstr-sse*(.text*)
  }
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
    *(.text.*9workspace3git[!1]* .text.*9workspace4work* .text.*9workspace6search* .text.*3std3sys7process* .text.*3std7process*)
    /* The C library's locales, floating point, and routines for other processors. */
    *libc.a:*gconv*(.text*) *libc.a:*locale*(.text*) *libc.a:*printf*(.text*) *libc.a:*nss*(.text*)
    *libc.a:strto[df]*(.text*) *libc.a:strtold*(.text*) *libc.a:*-sse*(.text*) *libc.a:*-rtm.o(.text*)
  }
} INSERT AFTER .text;
