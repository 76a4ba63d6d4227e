// Command perflab load-tests and compares HTTP endpoints, for a person at a terminal and for agents over MCP.
package main

import (
	"os"

	"perflab/ui/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
