//! The soak's workspace, and what its actors were told is in it.
//!
//! Each actor owns one line of each file, which holds a number. So whatever the others do, an actor knows what its own
//! lines must say, and a lost edit or keystroke shows as a wrong number.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Condvar, Mutex, RwLock};

use crate::harness::Project;

pub const AGENTS: usize = 8;

/// Editor `n` types in file `n`.
pub const SERVERS: [&[&str]; 3] = [&["gopls"], &["gopls"], &["pyright-langserver", "--stdio"]];
pub const FILES: [&str; 5] = ["a.go", "b.go", "c.py", "d.go", "e.py"];

/// Only the agent that has hooks and no tools writes this file.
pub const HOOKED_FILE: &str = "hooked.py";

/// The line after the agents' is the typist's.
pub const TYPIST: usize = AGENTS;

pub type Numbers = [u64; AGENTS + 1];

pub struct Model {
    pub project: Project,
    pub acknowledged: Mutex<[Numbers; FILES.len()]>,
    /// A save or reload holds its file alone, since no proxy can keep a save from overwriting a write in flight.
    pub files: [RwLock<()>; FILES.len()],
    /// The bridge of each agent that may be killed now.
    pub bridges: Mutex<BTreeMap<usize, u32>>,
    pub tally: Mutex<BTreeMap<&'static str, usize>>,
    steps: Mutex<usize>,
    stepped: Condvar,
    is_over: AtomicBool,
}

/// Ends the run when an actor ends, so that a failure stops them all.
pub struct Part<'a>(pub &'a Model);

impl Model {
    pub fn new() -> Model {
        let mut project = Project::with_servers("//- go.mod\nmodule soak\n\ngo 1.21\n//- pyproject.toml\n");
        project.set_env("PILLION_HISTORY_MIB", "2");
        (0..FILES.len()).for_each(|file| project.write(FILES[file], text(file, &Numbers::default())));
        project.write(HOOKED_FILE, "HOOKED = 0\n");
        for branch in ["left", "right"] {
            for file in 0..20 {
                project.write(&format!("{branch}/{file}.go"), format!("package {branch}\n\nconst N{file} = 1\n"));
            }
            project.write("branch.go", format!("package soak\n\nconst Branch = \"{branch}\"\n"));
            project.commit(branch);
            project.git(&["branch", branch]);
        }
        Model {
            project,
            acknowledged: Mutex::default(),
            files: Default::default(),
            bridges: Mutex::default(),
            tally: Mutex::default(),
            steps: Mutex::default(),
            stepped: Condvar::new(),
            is_over: false.into(),
        }
    }

    pub fn count(&self, what: &'static str) {
        *self.tally.lock().entry(what).or_default() += 1;
    }

    /// The agents' calls are the clock by which everyone else acts.
    pub fn step(&self) {
        *self.steps.lock() += 1;
        self.stepped.notify_all();
    }

    /// False once the run is over.
    pub fn await_steps(&self, count: usize) -> bool {
        let mut steps = self.steps.lock();
        let goal = *steps + count;
        self.stepped.wait_while(&mut steps, |steps| *steps < goal && self.goes_on());
        self.goes_on()
    }

    pub fn goes_on(&self) -> bool {
        !self.is_over.load(Ordering::SeqCst)
    }
}

impl Drop for Part<'_> {
    fn drop(&mut self) {
        self.0.is_over.store(true, Ordering::SeqCst);
        self.0.step();
    }
}

pub fn is_open_in(editor: usize, file: usize) -> bool {
    FILES[editor].ends_with(".go") == FILES[file].ends_with(".go")
}

pub fn name(file: usize, owner: usize) -> String {
    format!("Line{file}x{owner}")
}

/// Without the keyword that Go puts before it.
pub fn line(file: usize, owner: usize, number: u64) -> String {
    format!("{} = {number}\n", name(file, owner))
}

pub fn text(file: usize, numbers: &Numbers) -> String {
    let (head, keyword) = if FILES[file].ends_with(".go") { ("package soak\n", "const ") } else { ("# soak\n", "") };
    let lines = numbers.iter().enumerate().map(|(owner, number)| format!("\n{keyword}{}", line(file, owner, *number)));
    head.to_owned() + &lines.collect::<String>()
}

/// Reads them from a file's text, or from a reply that shows it.
#[track_caller]
pub fn numbers(file: usize, text: &str) -> Numbers {
    std::array::from_fn(|owner| {
        let found: Vec<&str> = text.split(&format!("{} = ", name(file, owner))).skip(1).collect();
        let [rest] = found[..] else { panic!("{} is not there once:\n{text}", name(file, owner)) };
        rest.lines().next().unwrap().parse().unwrap()
    })
}
