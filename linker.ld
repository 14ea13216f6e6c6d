/* How install.sh lays out the program on x86-64 Linux. */
SECTIONS {
  /* The tables for unwinding the stack take a megabyte, and a panic ends the program without them.
     Nothing may take a backtrace then, since the unwinder aborts if it finds no tables. */
  /DISCARD/ : { *(.eh_frame .gcc_except_table*) }

  /* This keeps the code of each module together, so that a call touches fewer pages. */
  .text : { *(SORT_BY_NAME(.text.*)) *(.text) }
} INSERT AFTER .rodata;
