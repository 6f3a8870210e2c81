package command

import (
	"flag"
	"fmt"
	"strings"

	"github.com/mitchellh/go-wordwrap"
)

const (
	helpWidth  = 80
	helpColumn = 26
)

func overview() string {
	return "Usage: terrantula [-chdir=DIR] COMMAND [ARGS] [FLAGS]\n\n" +
		"Terrantula is a typed catalog of the fleet that you run with Terraform.\n\n" +
		commandList("") +
		"\nBefore the command:\n" +
		helpRow("-chdir=DIR", "Run as if started in DIR.") +
		helpRow("-catalog, -env, ...", "The flags that every command has may go here too.") +
		helpRow("-install-autocomplete", "Set up completion in bash, zsh or fish.") +
		helpRow("-uninstall-autocomplete", "Remove it again.") +
		"\nEvery command has -help. Exit codes: 0 success, 1 error, and 2 for changes or\n" +
		"drift under -detailed-exitcode."
}

func commandList(group string) string {
	list := "Commands:\n"
	for _, d := range definitions() {
		if word, isChild := d.wordIn(group); isChild && !d.hidden {
			list += fmt.Sprintf("  %-18s%s\n", word, d.synopsis)
		}
	}
	return list
}

func (d definition) help() string {
	if d.setup == nil {
		return fmt.Sprintf("Usage: terrantula %s COMMAND [ARGS] [FLAGS]\n\n%s.\n\n%s\nExample:\n  %s\n",
			d.name, d.synopsis, commandList(d.name+" "), firstExample(d.name))
	}
	f, _ := d.flags()
	var own, shared string
	for _, name := range f.order {
		if row := flagRow(f.set.Lookup(name)); f.shared[name] {
			shared += row
		} else {
			own += row
		}
	}
	if own != "" {
		own = "\nFlags:\n" + own
	}
	return fmt.Sprintf("Usage: terrantula %s [FLAGS]\n\n%s\n\nExample:\n  %s\n%s\nFlags of every command:\n%s",
		strings.TrimSpace(d.name+" "+d.args),
		wordwrap.WrapString(strings.TrimSpace(d.synopsis+". "+d.details), helpWidth),
		strings.ReplaceAll(d.example, "\n", "\n  "), own, shared)
}

func firstExample(group string) string {
	for _, d := range definitions() {
		if strings.HasPrefix(d.name, group+" ") {
			line, _, _ := strings.Cut(d.example, "\n")
			return line
		}
	}
	return ""
}

func flagRow(f *flag.Flag) string {
	value, usage := flag.UnquoteUsage(f)
	return helpRow(strings.TrimSpace("-"+f.Name+" "+value), usage)
}

func helpRow(term, meaning string) string {
	margin := "\n" + strings.Repeat(" ", helpColumn)
	meaning = strings.ReplaceAll(wordwrap.WrapString(meaning, helpWidth-helpColumn), "\n", margin)
	return fmt.Sprintf("  %-*s %s\n", helpColumn-3, term, meaning)
}
