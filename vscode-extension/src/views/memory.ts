// The resident memory of a process with its descendants, since many servers do their work in a child.
import { run } from "../binary";

/** Bytes, or undefined for a process that is gone. The processes in `without` are left out, with theirs. */
export type Memory = (pid: number, without?: number[]) => number | undefined;

const WINDOWS_LISTING =
  'Get-CimInstance Win32_Process | % { "$($_.ProcessId) $($_.ParentProcessId) $([int64]($_.WorkingSetSize / 1024))" }';

export async function measureMemory(): Promise<Memory> {
  const listing =
    process.platform === "win32"
      ? run("powershell.exe", ["-NoProfile", "-Command", WINDOWS_LISTING])
      : run("ps", ["-A", "-o", "pid=", "-o", "ppid=", "-o", "rss="]);
  const { stdout } = await listing.catch(() => ({ stdout: "" }));
  const processes = stdout.split("\n").map((line) => line.trim().split(/\s+/).map(Number));
  return (root, without = []) => {
    const family = new Set([root]);
    for (const member of family) {
      for (const [pid = 0, parent] of processes) if (parent === member && !without.includes(pid)) family.add(pid);
    }
    const sizes = processes.filter(([pid = 0]) => family.has(pid) && !without.includes(pid));
    return sizes.length > 0 ? sizes.reduce((sum, [, , kibibytes = 0]) => sum + kibibytes * 1024, 0) : undefined;
  };
}
