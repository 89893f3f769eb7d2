// The bindings that wasm-bindgen writes for engine/src/lib.rs.
declare module "pillion-engine" {
  export default function init(options: { module_or_path: Uint8Array }): Promise<unknown>;
  export function extensions(): string[];
  export function outline(path: string, text: string): string;
}
