//! Build constraints: the systems, processors and tags for which `go` compiles a file. See `go help buildconstraint`.

use std::fmt;

use pillion_os::Environment;

use crate::index::IndexedFile;

#[rustfmt::skip]
const UNIXES: &[&str] = &[
    "aix", "android", "darwin", "dragonfly", "freebsd", "hurd", "illumos", "ios", "linux", "netbsd", "openbsd", "solaris",
];
const OTHER_SYSTEMS: &[&str] = &["js", "nacl", "plan9", "wasip1", "windows", "zos"];
#[rustfmt::skip]
const PROCESSORS: &[&str] = &[
    "386", "amd64", "amd64p32", "arm", "armbe", "arm64", "arm64be", "loong64", "mips", "mipsle", "mips64", "mips64le",
    "mips64p32", "mips64p32le", "ppc", "ppc64", "ppc64le", "riscv", "riscv64", "s390", "s390x", "sparc", "sparc64", "wasm",
];
const MAX_NESTING: usize = 50;

/// What the caller's `go test` compiles for.
pub(in crate::affected) struct Platform<'a> {
    system: &'a str,
    processor: &'a str,
}

impl<'a> Platform<'a> {
    pub fn of(environment: &'a Environment) -> Platform<'a> {
        let setting = |name, own| environment.get(name).filter(|value| !value.is_empty()).unwrap_or(go_name(own));
        Platform { system: setting("GOOS", std::env::consts::OS), processor: setting("GOARCH", std::env::consts::ARCH) }
    }

    /// False only for a file that is left out whatever tags are given.
    pub fn builds(&self, file: &IndexedFile) -> bool {
        self.fits_name(file.path.file_name()) && file.build_constraint().is_none_or(|line| self.may_satisfy(line))
    }

    fn fits_name(&self, name: &str) -> bool {
        let stem = name.split('.').next().unwrap_or_default();
        let Some((_, suffixes)) = stem.strip_suffix("_test").unwrap_or(stem).split_once('_') else { return true };
        let mut words = suffixes.rsplit('_');
        let (last, before) = (words.next().unwrap_or_default(), words.next());
        let is_own = |tag| self.value(tag) == Some(true);
        match PROCESSORS.contains(&last) {
            true => is_own(last) && before.is_none_or(|before| !is_system(before) || is_own(before)),
            false => !is_system(last) || is_own(last),
        }
    }

    fn may_satisfy(&self, line: &str) -> bool {
        line.matches(['(', '!']).count() > MAX_NESTING
            || Expression { rest: line, platform: self }.joined("||") != Some(false)
    }

    /// None for a tag that the command line decides.
    fn value(&self, tag: &str) -> Option<bool> {
        match (tag, self.system) {
            ("linux", "android") | ("solaris", "illumos") | ("darwin", "ios") => Some(true),
            ("unix", system) => Some(UNIXES.contains(&system)),
            ("ignore", _) => Some(false),
            _ => (is_system(tag) || PROCESSORS.contains(&tag)).then_some(tag == self.system || tag == self.processor),
        }
    }
}

impl fmt::Display for Platform<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.system, self.processor)
    }
}

fn is_system(word: &str) -> bool {
    UNIXES.contains(&word) || OTHER_SYSTEMS.contains(&word)
}

fn go_name(rust_name: &str) -> &str {
    match rust_name {
        "macos" => "darwin",
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "x86" => "386",
        other => other,
    }
}

struct Expression<'a> {
    rest: &'a str,
    platform: &'a Platform<'a>,
}

impl Expression<'_> {
    fn joined(&mut self, operator: &str) -> Option<bool> {
        let (is_or, mut operands) = (operator == "||", Vec::new());
        while operands.is_empty() || self.takes(operator) {
            operands.push(if is_or { self.joined("&&") } else { self.operand() });
        }
        if operands.contains(&Some(is_or)) { Some(is_or) } else { (!operands.contains(&None)).then_some(!is_or) }
    }

    fn operand(&mut self) -> Option<bool> {
        if self.takes("!") {
            return self.operand().map(|value| !value);
        } else if self.takes("(") {
            let value = self.joined("||");
            self.takes(")");
            return value;
        }
        let (tag, rest) = self.rest.split_at(self.rest.find(['|', '&', '(', ')', '!']).unwrap_or(self.rest.len()));
        self.rest = rest;
        self.platform.value(tag)
    }

    fn takes(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use pillion_workspace::WorkPath;

    #[test]
    fn names_and_lines_decide_as_go_does() {
        let cases = [
            ("linux.go", "", true),
            ("windows.go", "", true),
            ("a_windows.go", "", false),
            ("a_windows_test.go", "", false),
            ("a_linux_amd64.go", "", true),
            ("a_linux_arm64.go", "", false),
            ("a_windows_amd64.go", "", false),
            ("a_windows_helper.go", "", true),
            ("a.go", "unix && !darwin", true),
            ("a.go", "(darwin || windows) && amd64", false),
            ("a.go", "darwin || windows && arm || linux", true),
            ("a.go", "integration", true),
            ("a.go", "!integration && plan9", false),
            ("a.go", "ignore", false),
            ("a.go", ") && (", true),
        ];
        for (name, line, expected) in cases {
            let (path, text) = (WorkPath::new(name).unwrap(), format!("//go:build {line}\n\npackage a\n"));
            let platform = Platform { system: "linux", processor: "amd64" };
            assert_eq!(platform.builds(&IndexedFile::of_text(path, &text.into())), expected, "{name} {line}");
        }
    }
}
