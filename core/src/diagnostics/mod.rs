//! What servers and grammars say is wrong, and what an edit changed about that.

use crate::tools::Handler;

pub(crate) fn handlers() -> Vec<Handler> {
    vec![]
}
