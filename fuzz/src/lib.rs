//! What the targets share.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, LazyLock, Once};

use navmine::cancel::Cancel;
use navmine::read::options::Options;
use navmine::read::reader::{Input, Reader};
use navmine::read::rules::{Bots, Rules};

/// On the fuzzer's own thread, coverage depends on the input alone.
pub fn keep_to_this_thread() {
    static POOL: Once = Once::new();
    POOL.call_once(|| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread();
        pool.build_global().expect("no pool has been started");
    });
}

pub fn rules(options: Options) -> Arc<Rules> {
    static BOTS: LazyLock<Arc<Bots>> = LazyLock::new(Arc::default);
    keep_to_this_thread();
    Rules::new(options, BOTS.clone()).expect("the options have no patterns").into()
}

/// Reads the bytes as a file. They may be refused; if not, the account has to add up.
pub fn read(bytes: &[u8], options: Options) {
    let (mut reader, cancel) = (Reader::new(rules(options)), Cancel::default());
    let input = Input::Stream { name: "input".into(), bytes: Box::new(bytes) };
    let outcome = reader.read(vec![input], &AtomicU64::new(0), &cancel);
    let Ok((sessions, summary)) = outcome.and_then(|()| reader.finish(&cancel)) else { return };
    let account = summary.account;
    let dropped: u64 = account.dropped().map(|(_, count)| count).sum();
    assert_eq!(account.rows, account.kept + dropped);
    let kept = if summary.from_clicks { sessions.clicks().len() } else { sessions.len() };
    assert_eq!(account.kept, kept as u64);
}
