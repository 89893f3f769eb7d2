//! Gives one writer at a time a file, from reading its buffer until the editor has shown the result.
//!
//! Comparing texts is not enough. A revert can restore the very text that another writer planned its edit for.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::{Condvar, Mutex};
use pillion_workspace::{Part, Result, WorkPath, Workspace};

/// Its holder must not wait for [`Workspace::writing`], nor take a second claim.
pub struct Claim {
    claims: Arc<Claims>,
    paths: Vec<WorkPath>,
}

#[derive(Default)]
struct Claims {
    taken: Mutex<BTreeSet<WorkPath>>,
    released: Condvar,
}

impl Claim {
    /// Waits until all the paths are free.
    pub fn take(workspace: &Arc<Workspace>, paths: Vec<WorkPath>) -> Result<Claim> {
        let claims = workspace.part::<Claims>()?;
        let mut taken = claims.taken.lock();
        claims.released.wait_while(&mut taken, |taken| paths.iter().any(|path| taken.contains(path)));
        taken.extend(paths.iter().cloned());
        drop(taken);
        Ok(Claim { claims, paths })
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let mut taken = self.claims.taken.lock();
        for path in &self.paths {
            taken.remove(path);
        }
        self.claims.released.notify_all();
    }
}

impl Part for Claims {
    fn open(_: &Arc<Workspace>) -> Result<Claims> {
        Ok(Claims::default())
    }
}
