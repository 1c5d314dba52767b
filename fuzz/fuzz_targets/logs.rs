//! Any bytes, with the format told from the content. The seeds are logs.

#![no_main]

use navmine::read::options::Options;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let is_set = bytes.len() % 2 == 1;
    navmine_fuzz::read(
        bytes,
        Options { keep_query: is_set, fold_ids: is_set, ..Options::default() },
    );
});
