package command

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/posener/complete"

	"terrantula/config/kinds"
	"terrantula/config/words"
)

// flags is a command's flag set, with the values of those that every command has.
// In a usage text, the word in backquotes names the flag's value.
type flags struct {
	set     *flag.FlagSet
	order   []string
	shared  map[string]bool
	choices map[string][]string
	// argumentHint names the flag that a user who gives a stray argument probably wanted.
	argumentHint string

	directory                  string
	catalog, org, project, env string
	lockTimeout                time.Duration
	format                     string
	noColor, json              bool
}

func (d definition) flags() (*flags, action) {
	f := sharedFlags()
	return f, d.setup(f)
}

// sharedFlags returns the flags that every command has.
func sharedFlags() *flags {
	f := &flags{
		set:         flag.NewFlagSet("terrantula", flag.ContinueOnError),
		shared:      map[string]bool{},
		choices:     map[string][]string{},
		lockTimeout: 10 * time.Second,
	}
	f.set.SetOutput(io.Discard)
	f.text(&f.catalog, "catalog",
		"The catalog's `LOCATION`: a path, s3://bucket/key, postgres://... or a server's http(s)://HOST. "+
			"Default: $TERRANTULA_CATALOG, or .terrantula/catalog.db.")
	f.text(&f.org, "org", "The organisation's `NAME`. Default: $TERRANTULA_ORG_ID, or default.")
	f.text(&f.project, "project", "The project's `NAME`. Default: $TERRANTULA_PROJECT_ID, or default.")
	f.text(&f.env, "env", "The environment's `NAME`. Default: $TERRANTULA_ENV_NAME, or default.")
	f.duration(&f.lockTimeout, "lock-timeout", "The `DURATION` to wait for a lock; 0 tries once. Default: 10s.")
	f.toggle(&f.noColor, "no-color", "Turn off colour, as $NO_COLOR does.")
	for _, name := range f.order {
		f.shared[name] = true
	}
	return f
}

func (f *flags) toggle(target *bool, name, usage string) {
	f.order = append(f.order, name)
	f.set.BoolVar(target, name, false, usage)
}

func (f *flags) value(name, usage string, set func(string) error) {
	f.order = append(f.order, name)
	f.set.Func(name, usage, set)
}

func (f *flags) text(target *string, name, usage string) {
	f.value(name, usage, func(value string) error {
		*target = value
		return nil
	})
}

// once declares a text flag that may not be repeated, because keeping only the last would change the result unnoticed.
func (f *flags) once(target *string, name, usage, remedy string) {
	f.value(name, usage, func(value string) error {
		if *target != "" {
			return errors.New("it may be given only once; " + remedy)
		}
		*target = value
		return nil
	})
}

func (f *flags) list(target *[]string, name, usage string) {
	f.value(name, usage+" Repeatable.", func(value string) error {
		*target = append(*target, value)
		return nil
	})
}

// pairs declares a repeatable KEY=VALUE flag.
func (f *flags) pairs(name, usage string, add func(key, value string)) {
	f.value(name, usage+" Repeatable.", func(pair string) error {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return errors.New("it takes two parts, joined by =")
		}
		add(key, value)
		return nil
	})
}

// choice declares a flag that takes one of a fixed set of values. The help lists them at the end of the usage's
// first sentence. The value that target already has is the default.
func (f *flags) choice(target *string, name, usage string, choices ...string) {
	f.choices[name] = choices
	last := len(choices) - 1
	usage = strings.Replace(usage, ".", ": "+strings.Join(choices[:last], ", ")+" or "+choices[last]+".", 1)
	if *target != "" {
		usage += " Default: " + *target + "."
	}
	f.value(name, usage, func(value string) error {
		if !slices.Contains(choices, value) {
			return fmt.Errorf("%s is not a choice.%s", words.Quote(value), words.Choices(value, choices))
		}
		*target = value
		return nil
	})
}

func (f *flags) integer(target *int, name, usage string, least, most int) {
	f.value(name, usage, func(value string) (err error) {
		*target, err = strconv.Atoi(value)
		if err != nil || *target < least || *target > most {
			return fmt.Errorf("it takes a whole number from %d to %d", least, most)
		}
		return nil
	})
}

func (f *flags) duration(target *time.Duration, name, usage string) {
	f.value(name, usage, func(value string) (err error) {
		*target, err = parseDuration(value)
		return err
	})
}

func (f *flags) limitFlag(target *int) {
	f.integer(target, "limit", "List only the newest `N`. Default: all.", 1, math.MaxInt32)
}

// failOnFlag declares -fail-on, which takes one of the known codes of warnings.
func (f *flags) failOnFlag(target *[]kinds.Code, usage string, known []kinds.Code) {
	codes := make([]string, len(known))
	for i, code := range known {
		codes[i] = string(code)
	}
	f.choices["fail-on"] = codes
	f.value("fail-on", usage+" Repeatable.", func(code string) error {
		if !slices.Contains(codes, code) {
			return fmt.Errorf("no warning has the code %s.%s", words.Quote(code), words.Choices(code, codes))
		}
		*target = append(*target, kinds.Code(code))
		return nil
	})
}

func (f *flags) jsonFlag() { f.toggle(&f.json, "json", "Print the result as one JSON value.") }

// formatFlag declares -format, and -json if that is one of the formats. The first is the default.
func (f *flags) formatFlag(formats ...string) {
	f.format = formats[0]
	f.choice(&f.format, "format", "The `FORMAT` of the result.", formats...)
	if slices.Contains(formats, "json") {
		f.toggle(&f.json, "json", "The same as -format json.")
	}
}

func (f *flags) completions() complete.Flags {
	completions := complete.Flags{}
	for _, name := range f.order {
		switch value, _ := flag.UnquoteUsage(f.set.Lookup(name)); {
		case isToggle(f.set.Lookup(name)):
			completions["-"+name] = complete.PredictNothing
		case f.choices[name] != nil:
			completions["-"+name] = complete.PredictSet(f.choices[name]...)
		case value == "PATH" || value == "FILE" || value == "DIR" || value == "LOCATION":
			completions["-"+name] = complete.PredictFiles("*")
		default:
			completions["-"+name] = complete.PredictAnything
		}
	}
	return completions
}
