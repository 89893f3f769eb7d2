// Wording that messages and views share.

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A notification turns `[text](command:…)` into a link, which a file's name or content must never become. */
export function plain(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}

/** A reply's verdict, without its details. */
export const headline = (text: string): string => text.split(/ · |\n/)[0] ?? text;
