package views

import (
	"slices"
	"strings"

	"terrantula/config/words"
)

// Commands formats the commands that output suggests, so that they can be pasted.
type Commands struct {
	Before, After []string // the flags that chose the directory, catalog and environment
}

// Line returns a command with its arguments quoted for a shell.
func (c Commands) Line(command string, args ...string) string {
	parts := slices.Concat([]string{"terrantula"}, c.Before, strings.Fields(command), args, c.After)
	for i, word := range parts {
		parts[i] = shellQuote(word)
	}
	return strings.Join(parts, " ")
}

func shellQuote(word string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:=,@+"
	if word != "" && strings.Trim(word, safe) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(words.Visible(word), "'", `'\''`) + "'"
}
