-- Runs each line of standard input, a JSON string of Lua, and prints what it returns as one line of JSON.

-- Shortcuts for the steps.
function _G.client()
  return vim.lsp.get_clients()[1]
end

function _G.messages_of(path)
  return vim.tbl_map(function(diagnostic)
    return diagnostic.message
  end, vim.diagnostic.get(vim.fn.bufadd(path)))
end

vim.o.swapfile = false
vim.cmd('filetype on')

local unread, is_closed = '', false
local stdin = vim.uv.new_pipe()
stdin:open(0)
stdin:read_start(function(_, data)
  unread, is_closed = unread .. (data or ''), data == nil
end)

while true do
  -- Waiting runs the event loop, so the language client works between steps.
  vim.wait(1e9, function()
    return is_closed or unread:find('\n') ~= nil
  end, 5)
  local line, rest = unread:match('^(.-)\n(.*)$')
  if not line then
    return
  end
  unread = rest
  local ok, value = pcall(function()
    return assert(loadstring(vim.json.decode(line)))()
  end)
  io.stdout:write(vim.json.encode({ ok = ok, value = value }), '\n')
  io.stdout:flush()
end
