//! Holds one value of each type, made on first use, so that a part of the daemon costs nothing until it is needed.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::{Result, Workspace};

/// State that belongs to a workspace, such as its index. See [`Workspace::part`].
pub trait Part: Send + Sync + Sized + 'static {
    /// May use other parts, but not itself. After an error, the next use tries again.
    fn open(workspace: &Arc<Workspace>) -> Result<Self>;
}

type Slot = Arc<Mutex<Option<Arc<dyn Any + Send + Sync>>>>;

#[derive(Default)]
pub struct Parts(Mutex<HashMap<TypeId, Slot>>);

impl Parts {
    pub fn get_or_make<T: Send + Sync + 'static, E>(&self, make: impl FnOnce() -> Result<T, E>) -> Result<Arc<T>, E> {
        let slot = self.0.lock().entry(TypeId::of::<T>()).or_default().clone();
        let mut slot = slot.lock();
        if let Some(part) = slot.clone().and_then(|part| part.downcast().ok()) {
            return Ok(part);
        }
        let part = Arc::new(make()?);
        *slot = Some(part.clone());
        Ok(part)
    }

    /// None while it is still being made, too.
    pub fn get<T: Send + Sync + 'static>(&self) -> Option<Arc<T>> {
        let slot = self.0.lock().get(&TypeId::of::<T>())?.clone();
        slot.try_lock_for(std::time::Duration::from_millis(50))?.clone()?.downcast().ok()
    }
}
