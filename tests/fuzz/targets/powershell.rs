#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| sekisho::fuzzing::powershell(text));
