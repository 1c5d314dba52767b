//! Requests that a browser or a program makes by itself: static files, feeds and endpoints.

use std::borrow::Cow;

use crate::read::scan::{find, rsplit_once, split_once};

/// Whether `path`, which has no trailing slash, is no page.
pub fn is_asset(path: &str) -> bool {
    let mut path = Cow::Borrowed(path.as_bytes());
    if path.iter().fold(false, |any, byte| any | byte.is_ascii_uppercase()) {
        path.to_mut().make_ascii_lowercase();
    }
    let mut start = 0;
    while let Some(slash) = find(&path, start, b'/') {
        if is_machine_folder(&path[start..slash]) {
            return true;
        }
        start = slash + 1;
    }
    let last = &path[start..];
    // Java servers may put `;jsessionid=…` after a file's name.
    let file = split_once(last, b';').map_or(last, |(file, _)| file);
    let extension = split_once(file, b'.').and_then(|_| rsplit_once(file, b'.'));
    extension.is_some_and(|(_, extension)| is_static(extension))
        || is_endpoint(file)
        || is_machine_folder(last)
}

#[rustfmt::skip]
fn is_static(extension: &[u8]) -> bool {
    matches!(
        extension,
        // Parts of pages.
        b"css" | b"js" | b"mjs" | b"map" | b"wasm" | b"webmanifest" | b"axd" | b"swf" | b"htc"
        | b"class" | b"woff" | b"woff2" | b"ttf" | b"otf" | b"eot"
        // Pictures, sound and film.
        | b"png" | b"jpg" | b"jpeg" | b"jpe" | b"gif" | b"svg" | b"svgz" | b"ico" | b"cur" | b"webp"
        | b"avif" | b"bmp" | b"tif" | b"tiff" | b"heic" | b"jxl" | b"xbm" | b"mp3" | b"wav" | b"ogg"
        | b"oga" | b"m4a" | b"aac" | b"flac" | b"opus" | b"mp4" | b"m4v" | b"m4s" | b"webm" | b"ogv"
        | b"mov" | b"avi" | b"mpg" | b"mpeg" | b"wmv" | b"flv" | b"mkv" | b"m3u8" | b"mpd" | b"ts"
        | b"vtt"
        // Data and feeds.
        | b"json" | b"xml" | b"xsl" | b"txt" | b"rss" | b"atom" | b"rdf" | b"csv" | b"ics"
        // Downloads.
        | b"pdf" | b"doc" | b"docx" | b"xls" | b"xlsx" | b"ppt" | b"pptx" | b"epub" | b"zip" | b"gz"
        | b"tgz" | b"bz2" | b"xz" | b"zst" | b"tar" | b"rar" | b"7z" | b"exe" | b"msi" | b"dmg"
        | b"iso" | b"apk" | b"deb" | b"rpm" | b"jar" | b"whl"
    )
}

#[rustfmt::skip]
fn is_endpoint(last_segment: &[u8]) -> bool {
    matches!(
        last_segment,
        b"feed" | b"rss" | b"rss2" | b"atom" | b"trackback" | b"xmlrpc.php" | b"wp-cron.php"
        | b"admin-ajax.php" | b"load-styles.php" | b"load-scripts.php" | b"healthz" | b"readyz"
        | b"livez" | b"healthcheck" | b"_health" | b"server-status" | b"nginx_status"
        | b"apple-app-site-association" | b"graphql" | b".env"
    )
}

#[rustfmt::skip]
fn is_machine_folder(segment: &[u8]) -> bool {
    matches!(
        segment,
        b".well-known" | b".git" | b"wp-json" | b"wp-includes" | b"wp-content" | b"cdn-cgi"
        | b"_next" | b"_nuxt" | b"socket.io" | b"sockjs-node"
    )
}

/// Paths that a site may use for pages, but that a request with no user agent only probes.
pub fn is_probe(path: &str) -> bool {
    matches!(path, "/health" | "/health-check" | "/status" | "/ping" | "/metrics" | "/up")
}

/// WordPress serves feeds and its API from any page, given one of these queries.
#[inline]
pub fn is_machine_query(query: &[u8]) -> bool {
    const STARTS: [&str; 5] =
        ["feed=rss", "feed=atom", "feed=comments-", "rest_route=", "wc-ajax="];
    !query.is_empty() && STARTS.iter().any(|start| query.starts_with(start.as_bytes()))
}
