package command

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"terrantula/config/words"
)

// parse reads flags from anywhere among the arguments, and returns the rest.
func (f *flags) parse(args []string, d definition) (rest []string, err error) {
	defer func() {
		if err != nil {
			f.json = wantsJSON(args) // it may come after the flag that failed
			err = fmt.Errorf(`%s See "terrantula %s -help"`, words.EndSentence(err.Error()), d.name)
		}
	}()
	for i := 0; i < len(args); i++ {
		if args[i] == "--" {
			rest = append(rest, args[i+1:]...)
			break
		}
		if len(args[i]) < 2 || args[i][0] != '-' {
			rest = append(rest, args[i])
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimPrefix(args[i][1:], "-"), "=")
		switch known := f.set.Lookup(name); {
		case name == "chdir":
			return nil, errors.New("-chdir goes before the command")
		case known == nil:
			return nil, fmt.Errorf("there is no flag -%s.%s",
				name, strings.ReplaceAll(words.DidYouMean(name, f.order), ` "`, ` "-`))
		case hasValue:
		case isToggle(known):
			value = "true"
		case i+1 < len(args):
			i++
			value = args[i]
		default:
			return nil, fmt.Errorf("-%s needs a value", name)
		}
		if err := f.assign(name, value); err != nil {
			return nil, err
		}
	}
	if f.json && f.format != "json" && f.isSet("format") {
		return nil, fmt.Errorf("-json and -format %s contradict each other", f.format)
	}
	f.json = f.json || f.format == "json"
	if err := checkArgs(d.args, rest); err != nil {
		return nil, fmt.Errorf("%w%s", err, f.argumentHint)
	}
	return rest, nil
}

// assign sets a flag. It refuses an empty value, so that -env "$UNSET" does not silently mean the default
// environment, or -kind "" every type.
func (f *flags) assign(name, value string) error {
	if value == "" {
		return fmt.Errorf("-%s is empty; give it a value, or leave it out", name)
	}
	switch err := f.set.Set(name, value); {
	case err == nil:
		return nil
	case isToggle(f.set.Lookup(name)):
		return fmt.Errorf("invalid -%s: it takes no value, or true or false", name)
	default:
		return fmt.Errorf("invalid -%s: %w", name, err)
	}
}

func (f *flags) isText() bool { return !f.json && (f.format == "" || f.format == "text") }

func (f *flags) isSet(name string) (set bool) {
	f.set.Visit(func(given *flag.Flag) { set = set || given.Name == name })
	return set
}

func isToggle(f *flag.Flag) bool {
	_, is := f.Value.(interface{ IsBoolFlag() bool })
	return is
}

// checkArgs checks the arguments against a usage such as "TYPE NAME", "[DIR]" or "[PATH...]".
func checkArgs(usage string, args []string) error {
	required, optional, _ := strings.Cut(usage, "[")
	least := len(strings.Fields(required))
	switch {
	case len(args) < least:
		return fmt.Errorf("the command needs %s", strings.TrimSpace(required))
	case !strings.Contains(usage, "...") && len(args) > least+len(strings.Fields(optional)):
		// The arguments are not quoted, because one may be a secret.
		return fmt.Errorf("there are too many arguments; the command takes %s", cmp.Or(usage, "none"))
	case slices.Contains(args, ""):
		return fmt.Errorf("an argument is empty; the command takes %s", usage)
	}
	return nil
}

// wantsJSON reports whether arguments that could not be parsed ask for JSON, so that the error can be JSON too.
func wantsJSON(args []string) bool {
	for i, arg := range args {
		name, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if name == "format" && !hasValue && i+1 < len(args) {
			value = args[i+1]
		}
		isTrue, _ := strconv.ParseBool(value)
		if strings.HasPrefix(arg, "-") &&
			(name == "json" && (isTrue || !hasValue) || name == "format" && strings.HasSuffix(value, "json")) {
			return true
		}
	}
	return false
}
