//! A real Neovim.
