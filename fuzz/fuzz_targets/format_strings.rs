//! The first line is a format string, and the rest is a log.

#![no_main]

use navmine::read::options::Options;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(newline) = bytes.iter().position(|&byte| byte == b'\n') else { return };
    let log_format = Some(String::from_utf8_lossy(&bytes[..newline]).into_owned());
    navmine_fuzz::read(&bytes[newline..], Options { log_format, ..Options::default() });
});
