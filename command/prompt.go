package command

import (
	"bufio"
	"errors"
	"strings"
)

// ask returns nil only if the answer on standard input is yes.
func (s *session) ask(question string) error {
	_ = s.out.Flush() // finish reports it
	s.diagnostics.Printf("\n%s Only \"yes\" is accepted: ", question)
	_ = s.diagnostics.Flush()
	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(s.process.Stdin).ReadString('\n') // a last line without a line break still counts
		answered <- line
	}()
	var answer string
	select {
	case answer = <-answered:
	case <-s.ctx.Done():
	}
	if !isTerminal(s.process.Stdin) || !strings.HasSuffix(answer, "\n") {
		s.diagnostics.Linef("")
	}
	switch {
	case s.ctx.Err() != nil:
		return s.ctx.Err()
	case answer == "":
		return errors.New("there was no answer on standard input, so nothing was written; " +
			"to go ahead without being asked, add -auto-approve")
	case strings.TrimSpace(answer) != "yes":
		return errors.New("cancelled; nothing was written")
	}
	return nil
}
