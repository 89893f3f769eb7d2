//! `pillion-bind WASM FOLDER`: the one step of the wasm-bindgen command that the engine needs, at a fraction of its build.

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [wasm, folder]: [String; 2] =
        Vec::from_iter(std::env::args().skip(1)).try_into().map_err(|_| "usage: pillion-bind WASM FOLDER")?;
    let mut bindgen = Bindgen::new();
    bindgen.input_path(wasm).web(true)?.omit_default_module_path(true).remove_name_section(true);
    Ok(bindgen.generate(folder)?)
}
