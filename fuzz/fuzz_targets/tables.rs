//! Any bytes as a table, and as the rows of one: where blocks are cut must change nothing.

#![no_main]

use navmine::error::Result;
use navmine::read::blocks::Splitter;
use navmine::read::clicks::Key;
use navmine::read::formats::{Parsed, parse};
use navmine::read::options::{Format, Options};
use navmine::read::sifter::Memo;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    navmine_fuzz::read(bytes, Options::default());
    // Whether a lone carriage return ends a line is judged by the lines around it.
    if !bytes.contains(&b'\r') {
        assert_eq!(clicks(bytes, 3).ok(), clicks(bytes, usize::MAX).ok());
    }
});

fn clicks(rows: &[u8], piece_length: usize) -> Result<Vec<(Key, Vec<u8>)>> {
    let rules = navmine_fuzz::rules(Options { format: Some(Format::Csv), ..Options::default() });
    let (mut splitter, mut found) = (Splitter::new("table"), Vec::new());
    let header = &b"session,note,page\n"[..];
    for piece in [header].into_iter().chain(rows.chunks(piece_length)).chain([&b""[..]]) {
        splitter.fill(piece).expect("a slice can be read");
        for block in splitter.take(&rules.options, piece.is_empty())? {
            if let Parsed::Clicks(batch) = parse(&block, &rules, &mut Memo::default())? {
                let clicks = batch.clicks.iter();
                found.extend(clicks.map(|click| (click.key(), batch.pages.key(click.page).into())));
            }
        }
    }
    Ok(found)
}
