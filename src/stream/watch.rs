//! Keeps track of the files from round to round, as they grow and are rotated.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hashbrown::HashMap;

use super::file::{LogFile, Stamp};
use super::ledger::{PlaceId, Sighting};
use crate::error::{Error, Result};

/// The newest files are held open, so that renaming or deleting one loses nothing.
const HELD_OPEN: usize = 128;
/// How long a server may go on writing to a log that was moved away.
const GRACE: Duration = Duration::from_secs(300);

pub struct Watched {
    pub file: LogFile,
    pub standing: Standing,
    pub place: Option<PlaceId>,
    /// Whether its text had a place before this file was read.
    pub was_known: bool,
    /// Whether nothing is left to read in it, as it is now.
    pub is_done: bool,
    last_active: Instant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Given,
    /// It was given, and has since been renamed or deleted.
    Moved,
    /// It lies beside a file that was truncated, and is read only if it holds that file's text.
    Sibling,
}

impl Watched {
    pub fn sighting(&self) -> Sighting {
        let path = (self.standing == Standing::Given).then(|| self.file.path_hash());
        Sighting { name: self.file.name(), path, place: self.place, was_known: self.was_known }
    }
}

/// Looks at `paths` again. `earlier` is the last look.
pub fn look(
    paths: &[PathBuf],
    earlier: Vec<Watched>,
    encoding: Option<&str>,
) -> Result<Vec<Watched>> {
    let mut earlier: HashMap<_, _> =
        earlier.into_iter().map(|watched| (watched.file.stamp.node, watched)).collect();
    let mut listed: Vec<_> =
        paths.iter().filter_map(|path| listing(path, Standing::Given)).collect();
    let siblings: Vec<_> = earlier
        .values()
        .filter(|old| old.standing == Standing::Given && old.file.handle().is_some())
        .filter(|old| !old.file.is_intact())
        .flat_map(|old| siblings(&old.file.path))
        .collect();
    let mut looks = Vec::new();
    for sibling in siblings {
        let is_listed = listed.iter().any(|(_, stamp, _)| stamp.node == sibling.1.node);
        listed.extend((!is_listed).then_some(sibling));
    }
    let mut newest: Vec<_> = listed.iter().map(|(_, stamp, _)| Reverse(stamp.modified)).collect();
    newest.sort_unstable();
    let is_held = |stamp: Stamp| newest.get(HELD_OPEN).is_none_or(|cut| stamp.modified > cut.0);

    for (path, stamp, standing) in listed {
        let old = earlier.remove(&stamp.node);
        let is_same = |old: &Watched| {
            old.is_done
                && (&old.file.path, old.file.stamp, old.standing) == (&path, stamp, standing)
        };
        let mut watched = match old {
            Some(old) if is_same(&old) => old,
            old => match File::open(&path) {
                Ok(handle) => renew(&path, handle.into(), standing, old, encoding)?,
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                Err(_) if standing == Standing::Sibling => continue,
                Err(error) => return Err(Error::io(path.display())(error)),
            },
        };
        if !is_held(stamp) {
            watched.file.close();
        }
        looks.push(watched);
    }
    for old in earlier.into_values() {
        looks.extend(follow_moved(old, encoding)?);
    }
    // A log's copy is whole before the log is truncated. So sizes are taken after all the heads.
    looks.iter_mut().filter(|watched| !watched.is_done).for_each(|watched| watched.file.measure());
    Ok(looks)
}

/// A file that is no longer listed is read through its handle until it has been still for a while.
fn follow_moved(old: Watched, encoding: Option<&str>) -> Result<Option<Watched>> {
    let Some(handle) = old.file.handle() else { return Ok(None) };
    let stamp = Stamp::of(&handle.metadata().map_err(Error::io(old.file.name()))?);
    if old.is_done && stamp == old.file.stamp && old.standing != Standing::Given {
        return Ok((old.last_active.elapsed() < GRACE).then_some(old));
    }
    let standing = if old.standing == Standing::Given { Standing::Moved } else { old.standing };
    renew(&old.file.path.clone(), handle, standing, Some(old), encoding).map(Some)
}

fn renew(
    path: &Path,
    handle: Arc<File>,
    standing: Standing,
    old: Option<Watched>,
    encoding: Option<&str>,
) -> Result<Watched> {
    let file = LogFile::new(path, handle, encoding, old.as_ref().map(|old| &old.file))?;
    let last_active = Instant::now();
    Ok(Watched { file, standing, place: None, was_known: false, is_done: false, last_active })
}

fn listing(path: &Path, standing: Standing) -> Option<(PathBuf, Stamp, Standing)> {
    let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some((path.into(), Stamp::of(&metadata), standing))
}

/// Fresh files that are named like `access.log.1` or `access-20240101.log` beside `access.log`.
fn siblings(path: &Path) -> Vec<(PathBuf, Stamp, Standing)> {
    let stem = path.file_stem().unwrap_or_default().as_encoded_bytes();
    let entries = fs::read_dir(path.with_file_name(".")).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(stem))
        .filter_map(|entry| listing(&path.with_file_name(entry.file_name()), Standing::Sibling))
        .filter(|(_, stamp, _)| stamp.age() < GRACE)
        .collect()
}
