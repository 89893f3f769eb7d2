//! The tool that selects affected tests.

tools! {}
