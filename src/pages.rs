//! Page names, and the small numbers that stand for them everywhere else.

use std::borrow::Cow;
use std::fmt;
use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::limits::{MAX_NAME_BYTES, MAX_PAGES};
use crate::recent::{Recent, ShortKey};

/// An index into [`Pages`].
pub type PageId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PageKind {
    Text,
    Int,
}

impl PageKind {
    /// Makes this the kind of a data set, unless that has another.
    #[inline]
    pub fn join(self, data_set: &mut Option<PageKind>) -> Result<()> {
        if *data_set.get_or_insert(self) != self {
            return Err(Error::Type("pages must be all str or all int, not a mix".into()));
        }
        Ok(())
    }
}

/// A page as the user knows it. Pages of one kind order as they do in Python.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Page<'a> {
    Text(Cow<'a, str>),
    Int(i64),
}

impl Page<'_> {
    pub fn into_owned(self) -> Page<'static> {
        match self {
            Self::Text(name) => Page::Text(name.into_owned().into()),
            Self::Int(number) => Page::Int(number),
        }
    }
}

impl fmt::Display for Page<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Int(number) => number.fmt(f),
        }
    }
}

/// The distinct pages of a data set, numbered in the order of their first appearance.
///
/// A page is held as its *key*: bytes that sort as the page does.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Listed", try_from = "Listed")]
pub struct Pages {
    /// Set by the first page.
    kind: Option<PageKind>,
    keys: Vec<u8>,
    /// Page `id` is `keys[offsets[id]..offsets[id + 1]]`.
    offsets: Vec<u32>,
    /// Each page's hash and id. With the hashes at hand, the table grows without reading a key.
    index: HashTable<(u32, PageId)>,
    hasher: RandomState,
    recent: Recent,
}

impl Default for Pages {
    fn default() -> Self {
        Self {
            kind: None,
            keys: Vec::new(),
            offsets: vec![0],
            index: HashTable::new(),
            hasher: RandomState::default(),
            recent: Recent::default(),
        }
    }
}

impl Pages {
    pub fn with_capacity(pages: usize) -> Self {
        Self { index: HashTable::with_capacity(pages), ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn kind(&self) -> Option<PageKind> {
        self.kind
    }

    #[inline(always)]
    pub fn intern(&mut self, page: &Page) -> Result<PageId> {
        match page {
            Page::Text(name) => self.intern_text(name),
            Page::Int(number) => self.intern_int(*number),
        }
    }

    #[inline(always)]
    pub fn intern_text(&mut self, name: &str) -> Result<PageId> {
        match ShortKey::of_text(name.as_bytes()) {
            Some(short) => self.intern_short(short, PageKind::Text, name.as_bytes()),
            None => self.intern_key(PageKind::Text, name.as_bytes()),
        }
    }

    #[inline(always)]
    pub fn intern_int(&mut self, number: i64) -> Result<PageId> {
        self.intern_short(ShortKey::of_int(number), PageKind::Int, &int_key(number))
    }

    #[inline(always)]
    fn intern_short(&mut self, short: ShortKey, kind: PageKind, key: &[u8]) -> Result<PageId> {
        match self.recent.get(short) {
            Some(id) => Ok(id),
            None => self.intern_and_remember(short, kind, key),
        }
    }

    #[inline(never)]
    fn intern_and_remember(
        &mut self,
        short: ShortKey,
        kind: PageKind,
        key: &[u8],
    ) -> Result<PageId> {
        let id = self.intern_key(kind, key)?;
        self.recent.put(short, id, self.len());
        Ok(id)
    }

    /// Interns the page that `other` calls `id`.
    #[inline]
    pub fn intern_from(&mut self, other: &Pages, id: PageId) -> Result<PageId> {
        self.intern_key(other.kind.unwrap_or(PageKind::Text), other.key(id))
    }

    pub fn find(&self, page: &Page) -> Option<PageId> {
        match page {
            Page::Text(name) => self.find_key(PageKind::Text, name.as_bytes()),
            Page::Int(number) => self.find_key(PageKind::Int, &int_key(*number)),
        }
    }

    /// Finds the page that `other` calls `id`.
    #[inline]
    pub fn find_from(&self, other: &Pages, id: PageId) -> Option<PageId> {
        self.find_key(other.kind?, other.key(id))
    }

    /// The bytes in all keys.
    #[inline]
    pub fn name_bytes(&self) -> usize {
        self.keys.len()
    }

    pub fn get(&self, id: PageId) -> Page<'_> {
        let key = self.key(id);
        match (self.kind, <[u8; 8]>::try_from(key)) {
            (Some(PageKind::Int), Ok(key)) => Page::Int(i64::from_be_bytes(key) ^ i64::MIN),
            _ => Page::Text(String::from_utf8_lossy(key)),
        }
    }

    #[inline]
    pub fn key(&self, id: PageId) -> &[u8] {
        &self.keys[self.offsets[id as usize] as usize..self.offsets[id as usize + 1] as usize]
    }

    #[inline]
    fn find_key(&self, kind: PageKind, key: &[u8]) -> Option<PageId> {
        self.find_hashed(kind, key, self.hash(key))
    }

    #[inline]
    fn find_hashed(&self, kind: PageKind, key: &[u8], hash: u32) -> Option<PageId> {
        let is_same = |&(other, id): &(u32, PageId)| other == hash && self.key(id) == key;
        let found = self.index.find(widen(hash), is_same).filter(|_| self.kind == Some(kind));
        found.map(|&(_, id)| id)
    }

    #[inline]
    fn hash(&self, key: &[u8]) -> u32 {
        let mut hasher = self.hasher.build_hasher();
        hasher.write(key);
        hasher.finish() as u32
    }

    /// Interns a page by the bytes that [`Pages::key`] gives for it.
    #[inline]
    pub fn intern_key(&mut self, kind: PageKind, key: &[u8]) -> Result<PageId> {
        let hash = self.hash(key);
        match self.find_hashed(kind, key, hash) {
            Some(id) => Ok(id),
            None => self.insert(kind, key, hash),
        }
    }

    fn insert(&mut self, kind: PageKind, key: &[u8], hash: u32) -> Result<PageId> {
        kind.join(&mut self.kind)?;
        if self.keys.len() + key.len() > MAX_NAME_BYTES || self.len() == MAX_PAGES {
            return Err(Error::Limit(format!(
                "there are over {MAX_PAGES} distinct pages, or {MAX_NAME_BYTES} bytes of their names"
            )));
        }
        let id = self.len() as PageId;
        self.keys.extend_from_slice(key);
        self.offsets.push(self.keys.len() as u32);
        self.index.insert_unique(widen(hash), (hash, id), |&(hash, _)| widen(hash));
        Ok(id)
    }
}

/// Pages as they are saved, in the order of their ids.
#[derive(Serialize, Deserialize)]
enum Listed {
    Text(Vec<String>),
    Int(Vec<i64>),
}

impl From<Pages> for Listed {
    fn from(pages: Pages) -> Self {
        let (mut names, mut numbers) = (Vec::new(), Vec::new());
        for id in 0..pages.len() as PageId {
            match pages.get(id) {
                Page::Text(name) => names.push(name.into_owned()),
                Page::Int(number) => numbers.push(number),
            }
        }
        if numbers.is_empty() { Self::Text(names) } else { Self::Int(numbers) }
    }
}

impl TryFrom<Listed> for Pages {
    type Error = Error;

    fn try_from(listed: Listed) -> Result<Self> {
        let mut pages = Pages::default();
        let ids: Result<Vec<PageId>> = match &listed {
            Listed::Text(names) => names.iter().map(|name| pages.intern_text(name)).collect(),
            Listed::Int(numbers) => numbers.iter().map(|&page| pages.intern_int(page)).collect(),
        };
        if ids?.len() != pages.len() {
            return Err(Error::Snapshot("a page is listed twice".into()));
        }
        Ok(pages)
    }
}

#[inline]
fn int_key(number: i64) -> [u8; 8] {
    (number ^ i64::MIN).to_be_bytes()
}

/// The table wants a hash whose highest and lowest bits both vary.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
