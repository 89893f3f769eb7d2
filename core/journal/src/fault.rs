//! Lets a test stop the write path at any of its steps. Only a build with the feature `fault-injection` does.
//!
//! `PILLION_FAULT_FILE` names a file that holds `hang N` or `full N`. At its Nth step, a write removes that file, and
//! then waits to be killed or fails as on a full disk.

use std::cell::Cell;
use std::path::PathBuf;
use std::{fs, io};

use pillion_os::Environment;

#[derive(Default)]
pub struct Faults {
    planned: Option<Fault>,
    steps_taken: Cell<usize>,
}

struct Fault {
    file: PathBuf,
    hangs: bool,
    step: usize,
}

impl Faults {
    pub fn of(environment: &Environment) -> Faults {
        let planned =
            environment.get("PILLION_FAULT_FILE").filter(|_| cfg!(feature = "fault-injection")).and_then(|file| {
                let plan = fs::read_to_string(file).ok()?;
                let (kind, step) = plan.trim().split_once(' ').filter(|(kind, _)| matches!(*kind, "hang" | "full"))?;
                Some(Fault { file: file.into(), hangs: kind == "hang", step: step.parse().ok()? })
            });
        Faults { planned, steps_taken: Cell::new(0) }
    }

    pub fn step(&self) -> io::Result<()> {
        self.steps_taken.set(self.steps_taken.get() + 1);
        let Some(fault) = self.planned.as_ref().filter(|fault| fault.step == self.steps_taken.get()) else {
            return Ok(());
        };
        fs::remove_file(&fault.file)?;
        if !fault.hangs {
            return Err(io::ErrorKind::StorageFull.into());
        }
        loop {
            std::thread::park();
        }
    }
}
