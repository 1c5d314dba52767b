//! Any bytes, as SPMF and as lines.

#![no_main]

use navmine::read::options::{Format, Options};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for format in [Format::Spmf, Format::Lines] {
        navmine_fuzz::read(bytes, Options { format: Some(format), ..Options::default() });
    }
});
