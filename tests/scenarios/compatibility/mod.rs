//! What programs and stored data rely on stays as it is.

mod contract;
mod stored;
