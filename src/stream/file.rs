//! A file as it was at one moment, although it may since have grown, moved or been truncated.

use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use encoding_rs::Encoding;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::error::{Error, Result};
use crate::read::source::{self, Bytes};

const HEAD_BYTES: u64 = 4096;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// What the operating system tells of a file. It only spares work: the content decides.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub node: (u64, u64),
    pub size: u64,
    pub modified: SystemTime,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let node = {
            use std::os::unix::fs::MetadataExt;
            (metadata.dev(), metadata.ino())
        };
        #[cfg(not(unix))]
        let node = {
            let age = metadata.created().ok().and_then(|at| at.duration_since(UNIX_EPOCH).ok());
            age.map_or((0, 0), |age| (age.as_secs(), age.subsec_nanos().into()))
        };
        Self { node, size: metadata.len(), modified: metadata.modified().unwrap_or(UNIX_EPOCH) }
    }

    pub fn age(&self) -> Duration {
        self.modified.elapsed().unwrap_or_default()
    }
}

#[derive(Clone)]
pub struct LogFile {
    pub path: PathBuf,
    /// Nothing past its size is read, so that files which grow together are read up to one moment.
    pub stamp: Stamp,
    /// Whether its bytes are its text, so that one can seek in it.
    pub is_plain: bool,
    pub is_archive: bool,
    /// `None` if it must be opened again by its path.
    handle: Option<Arc<File>>,
    /// The first bytes after any zeros and byte-order mark, and their offset.
    head: Vec<u8>,
    start: u64,
    encoding: Option<String>,
}

impl LogFile {
    /// `earlier` is the same file as it was last seen.
    pub fn new(
        path: &Path,
        handle: Arc<File>,
        encoding: Option<&str>,
        earlier: Option<&LogFile>,
    ) -> Result<Self> {
        let open = || -> io::Result<_> {
            let raw = |offset| At { file: handle.clone(), offset };
            let mut start = earlier.filter(|file| file.is_intact()).map_or(0, |file| file.start);
            let is_utf8 = encoding.is_none_or(|name| name == "utf-8");
            if is_utf8 {
                start += skip_zeros(&mut BufReader::new(raw(start)))?;
                start += if first(raw(start), 3)? == BYTE_ORDER_MARK { 3 } else { 0 };
            }
            let head = first(raw(start), HEAD_BYTES)?;
            let unpacked = first(source::decompressed(Box::new(&head[..]))?, HEAD_BYTES);
            let is_archive = !unpacked.is_ok_and(|unpacked| unpacked == head);
            let is_plain = is_utf8 && !is_archive && Encoding::for_bom(&head).is_none();
            Ok((Stamp::of(&handle.metadata()?), is_plain, is_archive, head, start))
        };
        let (stamp, is_plain, is_archive, head, start) =
            open().map_err(Error::io(path.display()))?;
        let (handle, encoding) = (Some(handle), encoding.map(String::from));
        Ok(Self { path: path.into(), stamp, is_plain, is_archive, handle, head, start, encoding })
    }

    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// Stands for its path in the state, since a name can hold an address.
    pub fn path_hash(&self) -> u64 {
        let path = std::path::absolute(&self.path).unwrap_or_else(|_| self.path.clone());
        xxh3_64(path.as_os_str().as_encoded_bytes())
    }

    pub fn handle(&self) -> Option<Arc<File>> {
        self.handle.clone()
    }

    pub fn close(&mut self) {
        self.handle = None;
    }

    /// Takes in what was written since it was opened.
    pub fn measure(&mut self) {
        if let Some(Ok(metadata)) = self.handle.as_ref().map(|file| file.metadata()) {
            self.stamp = Stamp::of(&metadata);
        }
        // A short head vouches for no more than itself.
        if (self.head.len() as u64) < HEAD_BYTES {
            self.stamp.size = self.stamp.size.min(self.start + self.head.len() as u64);
        }
    }

    /// Whether it still holds what it held. What was read before a yes is sound.
    pub fn is_intact(&self) -> bool {
        let check = || -> io::Result<bool> {
            let raw = self.raw(self.start)?;
            let is_long_enough = raw.file.metadata()?.len() >= self.stamp.size;
            Ok(is_long_enough && first(raw, self.head.len() as u64)? == self.head)
        };
        check().unwrap_or(false)
    }

    /// Knows the file again without reading it through. An archive ends with a checksum; for
    /// another file, the time of its last change stands in for that.
    pub fn seal(&self) -> Option<u64> {
        let length = self.stamp.size.min(HEAD_BYTES);
        let tail = first(self.raw(self.stamp.size - length).ok()?, length).ok()?;
        let changed = if self.is_archive { UNIX_EPOCH } else { self.stamp.modified };
        let changed = changed.duration_since(UNIX_EPOCH).ok()?.as_nanos().to_le_bytes();
        Some(xxh3_64_with_seed(&[&self.head[..], &tail, &changed].concat(), self.stamp.size))
    }

    pub fn text_from(&self, offset: u64) -> Result<Text<'_>> {
        let mut text = Text { file: self, bytes: self.bytes_from(0)?, offset: 0 };
        text.skip_to(offset)?;
        Ok(text)
    }

    /// A plain file's text from any offset, and another's from its start.
    fn bytes_from(&self, offset: u64) -> Result<Bytes<'static>> {
        let (name, start) = (self.name(), self.start + offset);
        let raw = self.raw(start).map_err(Error::io(&name))?;
        let raw = Box::new(raw.take(self.stamp.size.saturating_sub(start)));
        if self.is_plain {
            return Ok(raw);
        }
        let mut text = BufReader::new(source::text(raw, &name, self.encoding.as_deref())?);
        skip_zeros(&mut text).map_err(|error| source::failure(&name, error))?;
        Ok(Box::new(text))
    }

    fn raw(&self, offset: u64) -> io::Result<At> {
        let file = self.handle().map_or_else(|| File::open(&self.path).map(Arc::new), Ok)?;
        Ok(At { file, offset })
    }
}

/// A file's text, read forwards with gaps.
pub struct Text<'a> {
    file: &'a LogFile,
    pub bytes: Bytes<'static>,
    offset: u64,
}

impl Text<'_> {
    /// As much of the span as there is.
    pub fn span(&mut self, start: u64, end: u64) -> Result<Vec<u8>> {
        self.skip_to(start)?;
        let span = first(&mut self.bytes, end.saturating_sub(start));
        self.offset = end;
        span.map_err(|error| source::failure(&self.file.name(), error))
    }

    fn skip_to(&mut self, offset: u64) -> Result<()> {
        let gap = offset.saturating_sub(self.offset);
        self.offset = offset;
        if self.file.is_plain && gap > 0 {
            self.bytes = self.file.bytes_from(offset)?;
            return Ok(());
        }
        let skipped = io::copy(&mut self.bytes.by_ref().take(gap), &mut io::sink());
        skipped.map(drop).map_err(|error| source::failure(&self.file.name(), error))
    }
}

/// One of several readers that take turns at an open file.
struct At {
    file: Arc<File>,
    offset: u64,
}

impl Read for At {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.seek(SeekFrom::Start(self.offset))?;
        let length = self.file.read(buffer)?;
        self.offset += length as u64;
        Ok(length)
    }
}

fn first(bytes: impl Read, count: u64) -> io::Result<Vec<u8>> {
    let mut taken = Vec::with_capacity(count.min(HEAD_BYTES) as usize);
    bytes.take(count).read_to_end(&mut taken)?;
    Ok(taken)
}

/// A server that does not append goes on at its old offset after a truncation, leaving zeros.
fn skip_zeros(bytes: &mut impl BufRead) -> io::Result<u64> {
    let mut total = 0;
    loop {
        let zeros = bytes.fill_buf()?.iter().take_while(|&&byte| byte == 0).count();
        if zeros == 0 {
            return Ok(total);
        }
        bytes.consume(zeros);
        total += zeros as u64;
    }
}
