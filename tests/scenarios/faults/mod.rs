//! Disks, stores and roots that fail. Each gives an error with the next step, and nothing is lost.

mod disks;
mod roots;
mod stores;
