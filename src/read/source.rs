//! From a file's bytes to its text: decompression and decoding.

use std::io::{self, Cursor, ErrorKind, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::{Error, Result};

pub type Bytes<'a> = Box<dyn Read + Send + 'a>;

/// The content of `raw` as UTF-8, apart from any stray bytes.
pub fn text<'a>(raw: Bytes<'a>, name: &str, encoding: Option<&str>) -> Result<Bytes<'a>> {
    let encoding = encoding.map(encoding_named).transpose()?;
    let plain = decompressed(raw).map_err(|error| failure(name, error))?;
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(encoding.filter(|&encoding| encoding != encoding_rs::UTF_8));
    Ok(Box::new(builder.bom_override(true).utf8_passthru(true).strip_bom(true).build(plain)))
}

fn encoding_named(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or_else(|| Error::Argument(format!("encoding={label:?} is not one that navmine reads")))
}

/// Each decoder goes on through all the members of an archive.
pub fn decompressed(mut raw: Bytes<'_>) -> io::Result<Bytes<'_>> {
    let mut magic = Vec::new();
    // No archive's mark holds a newline, and a slow pipe's first line may be shorter than one.
    while magic.len() < 6 && !magic.ends_with(b"\n") {
        if raw.by_ref().take(1).read_to_end(&mut magic)? == 0 {
            break;
        }
    }
    let whole = Cursor::new(magic.clone()).chain(raw);
    Ok(match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(whole)),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Box::new(zstd::Decoder::new(whole)?)
        }
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => Box::new(bzip2::read::MultiBzDecoder::new(whole)),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            Box::new(liblzma::read::XzDecoder::new_multi_decoder(whole))
        }
        _ => Box::new(whole),
    })
}

/// Tells a failure of the operating system from a decoder's complaint about the bytes.
pub fn failure(name: &str, error: io::Error) -> Error {
    match error.kind() {
        _ if error.raw_os_error().is_some() => Error::io(name)(error),
        ErrorKind::UnexpectedEof => Error::Data(format!("{name}: the archive is cut off")),
        _ => Error::Data(format!("{name}: the archive is damaged or cut off ({error})")),
    }
}
