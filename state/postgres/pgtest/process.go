package pgtest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// process is a running server or pooler.
type process struct {
	command *exec.Cmd
	exited  chan struct{}
}

// startProcess returns once the program responds to a query at url. A process that it returns can be stopped, even
// if there is also an error.
func startProcess(command *exec.Cmd, logPath, url string) (*process, error) {
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command.Stdout, command.Stderr = log, log
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &process{command, make(chan struct{})}
	go func() {
		_ = command.Wait() // the log says more
		close(p.exited)
	}()
	for deadline := time.After(timeout); ; {
		if err = Exec(url, "SELECT"); err == nil {
			return p, nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-p.exited:
		case <-deadline:
		}
		logged, _ := os.ReadFile(logPath)
		return p, errors.Join(fmt.Errorf("%s did not start: %w\n%s", command.Path, err, logged), p.stop())
	}
}

func (p *process) stop() error {
	_ = p.command.Process.Signal(os.Interrupt) // it may have exited
	select {
	case <-p.exited:
		return nil
	case <-time.After(timeout):
		return errors.Join(fmt.Errorf("%s did not shut down", p.command.Path), p.command.Process.Kill())
	}
}
