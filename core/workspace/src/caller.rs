//! A connected agent, command line or editor.

use pillion_os::Environment;
use pillion_protocol::wire::{Identity, Role};

use crate::Author;

pub struct Caller {
    pub identity: Identity,
    /// Programs run for this caller get these variables, never the daemon's.
    pub environment: Environment,
}

impl Caller {
    pub fn author(&self) -> Author {
        let Identity { id, session, name, role, .. } = self.identity.clone();
        match role {
            Role::Agent => Author::Agent { id: session.unwrap_or(id), name },
            Role::Person => Author::Person { name },
        }
    }
}
