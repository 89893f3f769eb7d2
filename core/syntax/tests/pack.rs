//! Installs a real grammar from a mirror of the pack made here, and reads a file with it.
#![cfg(target_os = "linux")]

use std::path::{Path, PathBuf};
use std::process::Command;

use pillion_syntax::{Tier, identifiers, outline, pack};

const SOURCE: &str = "\
-- Sums a cart.
local function total(cart, tax)
return cart.sum + tax -- total
end

print(total({}, 1))
";

#[test]
fn an_installed_grammar_replaces_the_text_scan_without_a_restart() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().join("grammars");
    let manifest = make_mirror(scratch.path());
    // SAFETY: this is the only test in its process, so no other thread reads the environment.
    unsafe { std::env::set_var("TREE_SITTER_LANGUAGE_PACK_MANIFEST_URL", format!("file://{}", manifest.display())) };
    pack::use_folder(&folder);

    assert_eq!((pack::language_for("cart.lua"), pack::language_for("cart.go")), (Some("lua"), None));
    assert_eq!(outline("cart.lua", SOURCE).tier, Tier::TextScan);
    assert!(!folder.exists(), "reading a file downloads nothing");
    assert!(pack::install(&folder, &["nonesuch"]).unwrap_err().contains("nonesuch"));

    pack::install(&folder, &["lua"]).unwrap();
    assert!(pack::is_installed(&folder, "lua") && pack::reads("cart.lua"));
    let outline = outline("cart.lua", SOURCE);
    let [total] = &outline.declarations[..] else { panic!("{outline:?}") };
    assert_eq!((outline.tier, &*total.brief_signature()), (Tier::Grammar, "total(cart, tax)"));
    assert!(outline.cut.as_ref().unwrap().contains("guessed"));
    assert_eq!((total.full_span.start, total.start_line, total.end_line), (0, 2, 4));
    assert_eq!(identifiers("cart.lua", SOURCE, "total").len(), 2);
}

/// A bundle that holds the Lua grammar as a shared library, and the manifest that lists it.
fn make_mirror(folder: &Path) -> PathBuf {
    let home =
        std::env::var_os("CARGO_HOME").map_or_else(|| std::env::home_dir().unwrap().join(".cargo"), PathBuf::from);
    let script = r#"
        set -- "$1"/registry/src/*/tree-sitter-lua-0.5.*/src
        cc -shared -fPIC -I "$1" "$1/parser.c" "$1/scanner.c" -o libtree_sitter_lua.so &&
        tar --zstd -cf bundle.tar.zst libtree_sitter_lua.so && sha256sum bundle.tar.zst"#;
    let run = Command::new("sh").args(["-c", script, "sh"]).arg(home).current_dir(folder).output().unwrap();
    assert!(run.status.success(), "needs cc, tar and zstd: {}", String::from_utf8_lossy(&run.stderr));
    let bundle = folder.join("bundle.tar.zst");
    let (url, size) = (format!("file://{}", bundle.display()), bundle.metadata().unwrap().len());
    let (digest, platform) = (String::from_utf8_lossy(&run.stdout[..64]), std::env::consts::ARCH);
    let manifest = format!(
        r#"{{"version": "1.23.1", "groups": {{}}, "languages": {{"lua": {{"group": "all", "size": 1}}}},
            "platforms": {{"linux-{platform}": {{"url": {url:?}, "sha256": "{digest}", "size": {size}}}}}}}"#
    );
    std::fs::write(folder.join("manifest.json"), manifest).unwrap();
    folder.join("manifest.json")
}
