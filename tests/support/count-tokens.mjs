// Prints how many o200k tokens stdin holds.
import { readFileSync } from "node:fs";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";

console.log(String(countTokens(readFileSync(0, "utf8"))));
