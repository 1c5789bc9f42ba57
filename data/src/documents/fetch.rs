//! The bytes of one document, from a file or from a URL that the user gave.

use super::{Text, charset};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use ureq::tls::TlsConfig;

const MAX_BYTES: u64 = 64 << 20;
const MAX_TIME: Duration = Duration::from_secs(20);
const MAX_REDIRECTS: u32 = 5;
/// The first of these that is set names the proxy.
const PROXY_VARIABLES: [&str; 6] =
    ["ALL_PROXY", "all_proxy", "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];

pub(super) fn url(path: &Path) -> Option<&str> {
    path.to_str().filter(|text| {
        text.split_once("://")
            .is_some_and(|(scheme, _)| ["http", "https"].contains(&&*scheme.to_lowercase()))
    })
}

pub(super) fn bytes(reader: impl Read) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    match reader.take(MAX_BYTES + 1).read_to_end(&mut bytes) {
        Ok(length) if length as u64 > MAX_BYTES => {
            Err("it is larger than the limit of 64 MiB".into())
        }
        Ok(_) => Ok(bytes),
        Err(cause) => Err(cause.to_string()),
    }
}

/// Refuses a proxy that `ureq` cannot make sense of, and would therefore go around.
fn check_proxy() -> Result<(), String> {
    let is_set =
        |name: &'static str| Some((name, std::env::var(name).ok().filter(|own| !own.is_empty())?));
    match PROXY_VARIABLES.into_iter().find_map(is_set) {
        Some((name, proxy)) if ureq::Proxy::new(&proxy).is_err() => {
            Err(format!("{name} names no HTTP or SOCKS proxy"))
        }
        _ => Ok(()),
    }
}

/// An HTTP client within the limits, which uses the proxy that the environment names.
fn agent() -> ureq::Agent {
    // The cryptography is `ring`'s, which builds in a fraction of the time of `ureq`'s default.
    #[allow(deprecated, reason = "`ring` has no post-quantum key exchange, which is optional")]
    let cryptography = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(cryptography).build();
    ureq::Agent::config_builder()
        .tls_config(tls)
        .timeout_global(Some(MAX_TIME))
        .max_redirects(MAX_REDIRECTS)
        .user_agent("scorelet")
        .build()
        .new_agent()
}

/// The document, or why it cannot be read.
pub(super) fn text(path: &Path) -> Result<Text, String> {
    let Some(url) = url(path) else {
        let file = std::fs::File::open(path).map_err(|cause| cause.to_string())?;
        return Ok(Text::decode(&bytes(file)?, None)?);
    };
    check_proxy()?;
    let response = agent().get(url).call().map_err(|cause| cause.to_string())?;
    let content_type = response.headers().get("content-type").and_then(|own| own.to_str().ok());
    let declared = content_type.and_then(|header| charset::named_in(header, "charset"));
    Ok(Text::decode(&bytes(response.into_body().into_reader())?, declared)?)
}
