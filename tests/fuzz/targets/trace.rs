#![no_main]

libfuzzer_sys::fuzz_target!(|command: &str| sekisho::fuzzing::trace(command));
