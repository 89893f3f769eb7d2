// Counts the calls and reply tokens (o200k) that it takes to add a parameter to cobra's Command.Find and mend its
// callers. Each call is made from the reply before it alone. It edits the checkout, and reverts it at the end.
// Usage: signature-change.mjs PILLION COBRA

import { execFileSync } from 'node:child_process';
import { encode } from 'gpt-tokenizer/encoding/o200k_base';

const [pillion, root] = process.argv.slice(2);
const replies = [];

const call = (tool, args) =>
  execFileSync(pillion, ['call', '-C', root, tool, JSON.stringify(args)], { encoding: 'utf8' }).trimEnd();

replies.push(call('find', { query: 'Command.Find', maxLines: 0 }));
const [, path, signature] = replies[0].match(/^(\S+):\d.* (Find\([^)]*)\)/m);
replies.push(call('replace_text', { path, oldText: `${signature})`, newText: `${signature}, strict bool)` }));

const callers = [...replies[1].matchAll(/^ (\S+):\d+ .*(\.Find\([^)]*)\)/gm)];
const distinct = new Map(callers.map(([, path, start]) => [path + start, { path, start }]));
const edits = [...distinct.values()].map(({ path, start }) => ({
  path,
  oldText: `${start})`,
  newText: `${start}, false)`,
  all: true,
}));
replies.push(call('apply', { edits }));

execFileSync('go', ['vet', './...'], { cwd: root, stdio: 'inherit' });
call('revert', { checkpointId: replies[1].match(/r\d+/)[0] });
const tokens = replies.map((reply) => encode(reply).length);
console.log(replies.join('\n\n'));
console.log(`\n${callers.length} callers, ${replies.length} calls, ${tokens.join(' + ')} reply tokens`);
