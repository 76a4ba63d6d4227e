//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Both send a value from a CSV file, take a value from the reply, and use it in two more requests.
const (
	planText = `
data: {people: people.csv}
steps:
  - {url: /orders, json: {email: "${people.email}"}, extract: {status: status}}
  - url: /orders/${status}?for=${people.email}
  - {url: "/orders/${status}", method: DELETE}
`
	// wrk has no users, so its script keeps one place for all connections. That is less work than to keep one for each.
	luaText = `
local rows, row, step, status = {}, 0, 0, "none"
for line in io.lines(%q) do rows[#rows + 1] = line end
table.remove(rows, 1)
local function escape(text) return (text:gsub("[^%%w._~-]", function(c) return string.format("%%%%%%02X", c:byte()) end)) end
function request()
  step = step %% 3 + 1
  if step == 1 then
    row = row %% #rows + 1
    return wrk.format("POST", "/orders", {["Content-Type"] = "application/json"}, '{"email":"' .. rows[row] .. '"}')
  elseif step == 2 then
    return wrk.format("GET", "/orders/" .. escape(status) .. "?for=" .. escape(rows[row]))
  end
  return wrk.format("DELETE", "/orders/" .. escape(status))
end
function response(code, headers, body)
  if step == 1 then status = body:match('"status":"([^"]*)"') end
end
`
)

// writePlan gives the paths of the plan and of its likeness for wrk.
func writePlan(dir string) (plan, script string, err error) {
	var rows strings.Builder
	rows.WriteString("email\n")
	for n := range 10_000 {
		fmt.Fprintf(&rows, "person%d@example.com\n", n)
	}
	csv, plan, script := filepath.Join(dir, "people.csv"), filepath.Join(dir, "plan.yaml"), filepath.Join(dir, "plan.lua")
	return plan, script, errors.Join(
		os.WriteFile(csv, []byte(rows.String()), 0o600), os.WriteFile(plan, []byte(planText), 0o600), os.WriteFile(script, fmt.Appendf(nil, luaText, csv), 0o600))
}

// singleURL is perflab itself, without the plan.
var singleURL = tool{"perflab on one URL", func(c benchCase) ([]string, error) {
	c.planned = false
	return perflab.command(c)
}, perflab.successes}
