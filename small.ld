/* Leaves out the tables for unwinding the stack, which are a megabyte. A panic ends the program, so nothing unwinds.
   The C libraries keep theirs, because their unwinder aborts without them when RUST_BACKTRACE asks for a backtrace. */
SECTIONS { /DISCARD/ : { *.rcgu.o(.eh_frame .gcc_except_table*) } } INSERT AFTER .text;
