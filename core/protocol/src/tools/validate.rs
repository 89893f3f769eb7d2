//! The tools that run the project's commands.

tools! {}
