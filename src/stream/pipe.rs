//! Text from stdin or a named pipe. A thread does the waiting, so that a silent pipe holds up nothing.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::read::source::{self, Bytes};

const CHUNK_BYTES: usize = 256 << 10;
const CHUNKS_AHEAD: usize = 8;
/// Over all that can be in the channel, so that one `receive` empties a pipe that was stopped.
const BYTES_AT_ONCE: usize = (CHUNKS_AHEAD + 2) * CHUNK_BYTES;
const PATIENCE: Duration = Duration::from_millis(40);

pub struct Pipe {
    pub name: String,
    chunks: Receiver<Result<Vec<u8>>>,
    is_stopped: Arc<AtomicBool>,
}

impl Pipe {
    /// `-` is stdin.
    pub fn open(path: PathBuf, encoding: Option<String>) -> Result<Self> {
        let name = if is_stdin(&path) { "<stdin>".into() } else { path.display().to_string() };
        let (sender, chunks) = mpsc::sync_channel(CHUNKS_AHEAD);
        let pipe = Self { name: name.clone(), chunks, is_stopped: Arc::default() };
        let is_stopped = pipe.is_stopped.clone();
        let pass_on = move || {
            if let Err(error) = pump(&path, &name, encoding.as_deref(), &sender, &is_stopped) {
                drop(sender.send(Err(error)));
            }
        };
        thread::Builder::new().spawn(pass_on).map_err(Error::io(&pipe.name))?;
        Ok(pipe)
    }

    /// Appends what comes within a moment. Returns whether the pipe has ended.
    pub fn receive(&self, text: &mut Vec<u8>) -> Result<bool> {
        let (deadline, enough) = (Instant::now() + PATIENCE, text.len() + BYTES_AT_ONCE);
        while text.len() < enough {
            match self.chunks.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(chunk) => text.extend(chunk?),
                Err(RecvTimeoutError::Timeout) => break,
                Err(RecvTimeoutError::Disconnected) => return Ok(!self.is_stopped.load(Relaxed)),
            }
        }
        Ok(false)
    }

    /// Leaves the rest in the pipe, for whoever reads it next.
    pub fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
    }
}

fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

fn pump(
    path: &Path,
    name: &str,
    encoding: Option<&str>,
    sender: &SyncSender<Result<Vec<u8>>>,
    is_stopped: &AtomicBool,
) -> Result<()> {
    let raw: Bytes = if is_stdin(path) {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).map_err(Error::io(name))?)
    };
    let (mut text, mut buffer) = (source::text(raw, name, encoding)?, vec![0; CHUNK_BYTES]);
    while !is_stopped.load(Relaxed) {
        match text.read(&mut buffer) {
            Ok(length) if length > 0 && sender.send(Ok(buffer[..length].into())).is_ok() => {}
            Ok(_) => break,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(source::failure(name, error)),
        }
    }
    Ok(())
}
