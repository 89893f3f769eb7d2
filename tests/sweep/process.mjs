// Runs a program to its end. Nothing here blocks, so an interrupt can always clean up.
import { spawn } from "node:child_process";

export function run(program, args, { input = "", ...options }) {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, options);
    const result = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"]) child[stream].setEncoding("utf8").on("data", (text) => (result[stream] += text));
    child.on("error", (error) => reject(new Error(`cannot run ${program}: ${error.message}`)));
    child.on("close", (status) => resolve({ ...result, status, output: result.stdout + result.stderr }));
    // A program may end without reading its input, and its status then says why.
    child.stdin.on("error", () => {}).end(input);
  });
}

export async function stdoutOf(program, args, options) {
  const { status, stdout, output } = await run(program, args, options);
  if (status !== 0) throw new Error(`\`${program} ${args.join(" ")}\` failed:\n${output}`);
  return stdout;
}
