//! The `by` argument: whose changes to show.

use pillion_workspace::{Author, Task};

pub enum AuthorFilter {
    Anyone,
    Exactly(Author),
    Agents,
    Editors,
    /// Part of the name, in lower case.
    Named(String),
}

impl AuthorFilter {
    pub fn new(task: &Task, by: Option<&str>) -> AuthorFilter {
        match by.unwrap_or_default().trim().to_lowercase().as_str() {
            "" => AuthorFilter::Anyone,
            "me" | "mine" => AuthorFilter::Exactly(task.caller.author()),
            "agent" | "agents" => AuthorFilter::Agents,
            "editor" | "editors" => AuthorFilter::Editors,
            name => AuthorFilter::Named(name.to_owned()),
        }
    }

    pub fn takes(&self, author: &Author) -> bool {
        match self {
            AuthorFilter::Anyone => true,
            AuthorFilter::Exactly(only) => author == only,
            AuthorFilter::Agents => author.is_agent(),
            AuthorFilter::Editors => matches!(author, Author::Editor { .. }),
            AuthorFilter::Named(name) => author.to_string().to_lowercase().contains(name),
        }
    }
}
