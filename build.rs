//! Stamps the binary with the time of its build, so that of two builds of one release the newer takes over.

use std::time::{SystemTime, UNIX_EPOCH};

fn main() {
    for source in ["src", "core", "lsp-proxy", "mcp-bridge", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={source}");
    }
    println!("cargo::rerun-if-env-changed=SOURCE_DATE_EPOCH");
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let time = std::env::var("SOURCE_DATE_EPOCH").ok().and_then(|seconds| seconds.parse().ok()).unwrap_or(now);
    println!("cargo::rustc-env=PILLION_BUILD={time}");
}
