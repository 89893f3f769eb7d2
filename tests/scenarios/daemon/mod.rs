//! The daemon, the bridge and the command line.

mod arguments;
mod bridge;
mod command_line;
mod http;
mod lifecycle;
mod node_reference;
mod reference;
mod settings;
mod worktrees;

const ONE_FILE: &str = "
    //- main.go
    package main

    func main() {}
";
