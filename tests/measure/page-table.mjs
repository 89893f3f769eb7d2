// Measures a repository's whole page table against its source, in tokens.
//   node tests/measure/page-table.mjs PILLION FOLDER…
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import process from 'node:process';
import { countTokens } from 'gpt-tokenizer';

const [pillion, ...folders] = process.argv.slice(2);
const count = text => countTokens(text, { disallowedSpecial: new Set() });
const sum = numbers => numbers.reduce((total, number) => total + number, 0);

for (const folder of folders) {
  const run = (...words) => execFileSync(pillion, ['-C', folder, ...words], { encoding: 'utf8', maxBuffer: 1 << 28 });
  const paths = new Set();
  const measure = types => {
    let tokens = 0;
    for (let request = { types, budget: 200_000 }; request; ) {
      const { symbols } = JSON.parse(run('call', 'get_page_table', JSON.stringify(request), '--json')).data;
      tokens += count(run('call', 'get_page_table', JSON.stringify(request)));
      symbols.items.forEach(symbol => paths.add(symbol.path));
      request = symbols.continue && { continue: symbols.continue };
    }
    return tokens;
  };
  run('index');
  const tables = [measure(false), measure(true)];
  run('stop');
  // Only the files that the table lists count as source.
  const source = sum([...paths].map(path => count(readFileSync(join(folder, path), 'utf8'))));
  const [names, types] = tables.map(tokens => `${((100 * tokens) / source).toFixed(1)}%`);
  process.stdout.write(`${folder}: ${paths.size} files, ${source} tokens; table ${names}, with types ${types}\n`);
}
