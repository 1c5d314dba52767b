//! Any bytes behind a right checksum. A forest that loads may refuse work, but never panics.

#![no_main]

use navmine::cancel::Cancel;
use navmine::pages::{Page, Pages};
use navmine::query::{Kind, Query, Shape};
use navmine::tkp::{Feed, Forest, Glossary};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    navmine_fuzz::keep_to_this_thread();
    let Some((content, _)) = bytes.split_last_chunk::<4>() else { return };
    let snapshot = [content, &crc32fast::hash(content).to_le_bytes()].concat();
    let Ok((mut forest, attachment)) = Forest::from_snapshot(&snapshot) else { return };
    let cancel = Cancel::default();

    ask(&forest, &cancel);
    for (step, names) in ["a b c a d", "b c", "e a b"].into_iter().enumerate() {
        let texts = names.split(' ').map(|name| Page::Text(name.into()));
        let numbers = names.bytes().step_by(2).map(|name| Page::Int((name - b'a').into()));
        add(&mut forest, texts, step, &cancel);
        add(&mut forest, numbers, step, &cancel);
    }
    let _ = forest.maintain(&cancel);
    let _ = forest.merge(forest.clone(), &cancel);
    ask(&forest, &cancel);
    forest.to_snapshot(attachment).expect("any forest can be saved");
});

fn add<'a>(
    forest: &mut Forest,
    session: impl Iterator<Item = Page<'a>>,
    step: usize,
    cancel: &Cancel,
) {
    let mut pages = Pages::default();
    let session: Vec<_> = session.flat_map(|page| pages.intern(&page)).collect();
    let glossary = &mut Glossary::default();
    let feed = &mut Feed::new(&pages, glossary);
    let _ = forest.add(&session, Some(40.0 * step as f64), feed, Some(cancel));
}

fn ask(forest: &Forest, cancel: &Cancel) {
    for (kind, ties) in [(Kind::All, true), (Kind::Closed, true), (Kind::Closed, false)] {
        let query = Query {
            kind,
            shape: Shape::default(),
            min_support: 1,
            k: Some(5),
            ties,
            max_gap: None,
            max_patterns: 100_000,
        };
        let _ = forest.top(&query, cancel);
    }
    let _ = forest.bounds(&[Page::Text("a".into()), Page::Text("b".into())], cancel);
    let _ = forest.bounds(&[Page::Int(0), Page::Int(1)], cancel);
    forest.kr_list();
}
