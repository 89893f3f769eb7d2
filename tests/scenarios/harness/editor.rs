//! A fake editor.
