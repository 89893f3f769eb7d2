//! Stands in for a test binary of Go or Rust, to run each test in a process of its own, and for rustc, to instrument it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output, Stdio};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pillion_analysis::coverage::trace::{Interval, TracedTest};
use pillion_workspace::pattern;

use super::{ROOT_VARIABLE, llvm};

pub const FOLDER_VARIABLE: &str = "PILLION_TRACES";
pub const GO: &str = "trace-go-test";
pub const RUST: &str = "trace-rust-test";

/// A package whose set-up takes longer is run once, and recorded as a whole.
const MAX_START_TIME: Duration = Duration::from_secs(2);

/// None unless this process was started as a wrapper.
pub fn run() -> Option<ExitCode> {
    let folder = PathBuf::from(std::env::var_os(FOLDER_VARIABLE)?);
    let (role, rest) = (std::env::args_os().nth(1)?, Vec::from_iter(std::env::args_os().skip(2)));
    let words = || Vec::from_iter(rest[1..].iter().map(|word| word.to_string_lossy().into_owned()));
    let passed = match rest.first() {
        Some(binary) if role == GO => go_tests(&folder, binary.as_ref(), &words()),
        Some(binary) if role == RUST => rust_tests(&folder, binary.as_ref(), &words()),
        _ if Path::new(&role).file_stem()? == "rustc" => compile(&role, &rest),
        _ => return None,
    };
    Some(ExitCode::from(u8::from(!passed.inspect_err(|cause| eprintln!("error: {cause}")).unwrap_or(false))))
}

fn compile(rustc: &OsString, arguments: &[OsString]) -> io::Result<bool> {
    let [package, root] = ["CARGO_MANIFEST_DIR", ROOT_VARIABLE].map(|name| std::env::var_os(name).map(PathBuf::from));
    let is_vendored = |package: &Path| package.join(".cargo-checksum.json").exists();
    let is_own = package.zip(root).is_some_and(|(package, root)| package.starts_with(root) && !is_vendored(&package));
    Ok(Command::new(rustc).args(arguments).args(is_own.then_some("-Cinstrument-coverage")).status()?.success())
}

fn go_tests(folder: &Path, binary: &Path, arguments: &[String]) -> io::Result<bool> {
    let option = |name: &str| arguments.iter().rev().find_map(|word| word.strip_prefix(name));
    let plain = Vec::from_iter(arguments.iter().filter(|word| !word.starts_with("-test.gocoverdir=")));
    let (began, mut trace) = (Instant::now(), Trace::new(folder)?);
    let listed = Command::new(binary)
        .args(&plain)
        .arg(format!("-test.list={}", option("-test.run=").unwrap_or(".")))
        .output()?;
    let skipped = option("-test.skip=").and_then(|names| regex::Regex::new(names).ok());
    let is_due = |name: &&str| {
        pattern!(r"^(?:Test|Example|Fuzz)\w*$").is_match(name) && !skipped.as_ref().is_some_and(|it| it.is_match(name))
    };
    let listing = String::from_utf8_lossy(&listed.stdout);
    let names = Vec::from_iter(listing.lines().filter(is_due));
    if names.is_empty() || !listed.status.success() {
        return Ok(Command::new(binary).args(arguments).status()?.success());
    }
    let (profile, mut has_passed) = (folder.join(format!("{}.profile", std::process::id())), true);
    for names in names.chunks(if began.elapsed() > MAX_START_TIME { names.len() } else { 1 }) {
        let mut command = Command::new(binary);
        let own = (names.len() == 1).then(|| format!("-test.run=^{}$", names[0]));
        command.args(&plain).args(own).arg(format!("-test.coverprofile={}", profile.display()));
        let Output { status, stdout, stderr } = command.stdin(Stdio::null()).output()?;
        let closing = pattern!(r"(?m)^(?:PASS|FAIL|coverage: .*)\n");
        print!("{}{}", closing.replace_all(&String::from_utf8_lossy(&stdout), ""), String::from_utf8_lossy(&stderr));
        has_passed &= status.success();
        // A panic leaves none.
        let Ok(blocks) = fs::read_to_string(&profile) else { continue };
        fs::remove_file(&profile)?;
        let (mut lines, mut last_file) = (BTreeMap::<String, Vec<i64>>::new(), "");
        for block in blocks.lines().skip(1) {
            let is_covered = !block.ends_with(" 0");
            if (is_covered || !block.starts_with(last_file) || last_file.is_empty())
                && let Some((file, range)) = block.rsplit_once(':')
            {
                let line = range.split('.').next().and_then(|line| line.parse::<i64>().ok()).filter(|_| is_covered);
                lines.entry(file.to_owned()).or_default().extend(line);
                last_file = &block[..=file.len()];
            }
        }
        trace.add(names, lines, false)?;
    }
    println!("{}", if has_passed { "PASS" } else { "FAIL" });
    Ok(has_passed)
}

fn rust_tests(folder: &Path, binary: &Path, arguments: &[String]) -> io::Result<bool> {
    let own = tempfile::tempdir_in(folder)?;
    let command = |profile: &Path| {
        let mut command = Command::new(binary);
        command.env("LLVM_PROFILE_FILE", profile.join("%p.profraw")).stdin(Stdio::null());
        command
    };
    let bytes =
        if binary.parent().is_some_and(|parent| parent.ends_with("deps")) { fs::read(binary)? } else { Vec::new() };
    // A program with a harness of its own would run when asked for a list.
    let places = memchr::memmem::find(&bytes, b"RUST_TEST_THREADS").and_then(|_| llvm::places(&bytes));
    let listed = places
        .as_ref()
        .map(|_| command(own.path()).args(["--list", "--format=terse"]).args(arguments).output())
        .transpose()?;
    let listing = listed.as_ref().map(|listed| String::from_utf8_lossy(&listed.stdout)).unwrap_or_default();
    let names = Vec::from_iter(listing.lines().filter_map(|line| line.strip_suffix(": test")));
    let Some(places) = places.filter(|_| !names.is_empty()) else {
        return Ok(command(own.path()).args(arguments).status()?.success());
    };

    let mut trace = Trace::new(folder)?;
    trace.add(&[], places.values().map(|(file, _)| (file.clone(), Vec::new())).collect(), false)?;
    let (pending, trace) = (Mutex::new(names.iter()), Mutex::new(trace));
    let work = || {
        let mut has_passed = true;
        while let Some(name) = { pending.lock().next() } {
            let profiles = tempfile::tempdir_in(own.path())?;
            let child = command(profiles.path())
                .args(["--exact", name])
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()?;
            let profile = profiles.path().join(format!("{}.profraw", child.id()));
            let Output { status, stdout, stderr } = child.wait_with_output()?;
            io::stdout().lock().write_all(&[stdout, stderr].concat())?;
            has_passed &= status.success();
            if let Some(executed) = fs::read(profile).ok().and_then(|profile| llvm::executed(&profile)) {
                let mut lines = BTreeMap::<String, Vec<i64>>::new();
                executed
                    .iter()
                    .filter_map(|name| places.get(name))
                    .for_each(|(file, line)| lines.entry(file.clone()).or_default().push(*line));
                let has_children = fs::read_dir(profiles.path())?.count() > 1;
                trace.lock().add(&[name], lines, has_children)?;
            }
        }
        io::Result::Ok(has_passed)
    };
    let threads = std::env::var("RUST_TEST_THREADS").ok().and_then(|count| count.parse().ok());
    let threads = threads.or(std::thread::available_parallelism().ok()).map_or(1, usize::from);
    std::thread::scope(|scope| {
        let workers = Vec::from_iter((0..threads).map(|_| scope.spawn(work)));
        workers.into_iter().try_fold(true, |all, worker| Ok(all & worker.join().unwrap_or(Ok(false))?))
    })
}

/// The trace of one package's tests, which run in its folder.
struct Trace {
    file: File,
    place: String,
}

impl Trace {
    fn new(folder: &Path) -> io::Result<Trace> {
        let (file, _) = tempfile::Builder::new().suffix(".trace").tempfile_in(folder)?.keep()?;
        Ok(Trace { file, place: std::env::current_dir()?.to_string_lossy().into_owned() })
    }

    fn add(&mut self, names: &[&str], lines: BTreeMap<String, Vec<i64>>, is_opaque: bool) -> io::Result<()> {
        let test =
            |name: &&str| TracedTest { place: self.place.clone(), name: name.split("::").map(String::from).collect() };
        let line = serde_json::to_string(&Interval { tests: names.iter().map(test).collect(), lines, is_opaque })?;
        self.file.write_all((line + "\n").as_bytes())
    }
}
