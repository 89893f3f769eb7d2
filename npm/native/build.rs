//! Leaves Node's symbols for the process that loads the addon.

fn main() {
    napi_build::setup();
}
