//! Requests that a browser or a program makes by itself: static files, feeds and endpoints.

/// Whether `path`, which has no trailing slash, is no page.
pub fn is_asset(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let file = path.rsplit('/').next().unwrap_or_default();
    // Java servers may put `;jsessionid=…` after a file's name.
    let file = file.split(';').next().unwrap_or_default();
    file.rsplit_once('.').is_some_and(|(_, extension)| is_static(extension))
        || is_endpoint(file)
        || path.split('/').any(is_machine_folder)
}

#[rustfmt::skip]
fn is_static(extension: &str) -> bool {
    matches!(
        extension,
        // Parts of pages.
        "css" | "js" | "mjs" | "map" | "wasm" | "webmanifest" | "axd" | "swf" | "htc" | "class"
        | "woff" | "woff2" | "ttf" | "otf" | "eot"
        // Pictures, sound and film.
        | "png" | "jpg" | "jpeg" | "jpe" | "gif" | "svg" | "svgz" | "ico" | "cur" | "webp" | "avif"
        | "bmp" | "tif" | "tiff" | "heic" | "jxl" | "xbm"
        | "mp3" | "wav" | "ogg" | "oga" | "m4a" | "aac" | "flac" | "opus"
        | "mp4" | "m4v" | "m4s" | "webm" | "ogv" | "mov" | "avi" | "mpg" | "mpeg" | "wmv" | "flv"
        | "mkv" | "m3u8" | "mpd" | "ts" | "vtt"
        // Data and feeds.
        | "json" | "xml" | "xsl" | "txt" | "rss" | "atom" | "rdf" | "csv" | "ics"
        // Downloads.
        | "pdf" | "doc" | "docx" | "xls" | "xlsx" | "ppt" | "pptx" | "epub" | "zip" | "gz" | "tgz"
        | "bz2" | "xz" | "zst" | "tar" | "rar" | "7z" | "exe" | "msi" | "dmg" | "iso" | "apk"
        | "deb" | "rpm" | "jar" | "whl"
    )
}

#[rustfmt::skip]
fn is_endpoint(last_segment: &str) -> bool {
    matches!(
        last_segment,
        "feed" | "rss" | "rss2" | "atom" | "trackback"
        | "xmlrpc.php" | "wp-cron.php" | "admin-ajax.php" | "load-styles.php" | "load-scripts.php"
        | "healthz" | "readyz" | "livez" | "healthcheck" | "_health" | "server-status"
        | "nginx_status" | "apple-app-site-association" | "graphql" | ".env"
    )
}

#[rustfmt::skip]
fn is_machine_folder(segment: &str) -> bool {
    matches!(
        segment,
        ".well-known" | ".git" | "wp-json" | "wp-includes" | "wp-content" | "cdn-cgi" | "_next"
        | "_nuxt" | "socket.io" | "sockjs-node"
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
