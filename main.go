// Terrantula is a typed catalog of a Terraform-run fleet, kept as code.
package main

import (
	"context"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"

	"terrantula/command"
)

func main() {
	log.SetOutput(io.Discard) // net/http would copy a server's stray bytes there
	if os.Getenv("GOGC") == "" {
		command.PaceCollector()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal stops the work cleanly; a second one then ends the process.
	context.AfterFunc(ctx, stop)
	os.Exit(command.Run(ctx, command.Process{
		Args: os.Args[1:], Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv,
	}))
}
