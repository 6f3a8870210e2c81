// Terrantula is a typed catalog of a Terraform-run fleet, kept as code.
package main

import (
	"os"

	"terrantula/command"
)

func main() { os.Exit(command.Main()) }
