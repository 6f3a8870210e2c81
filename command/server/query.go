package server

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"time"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/drift"
)

// checkQuery refuses unknown, repeated and malformed parameters. Ignoring one could turn a misspelt dryRun into a
// real write.
func (c *call) checkQuery(known []string) error {
	query, err := url.ParseQuery(c.URL.RawQuery)
	if err != nil {
		return kinds.Refuse(kinds.Malformed,
			"the query is not valid; join its parameters with &, and percent-encode their values")
	}
	for name, values := range query {
		if !slices.Contains(known, name) {
			return kinds.Refuse(kinds.Malformed,
				"there is no parameter %s here.%s", value.Brief(value.Text(name)), words.Choices(name, known))
		}
		if len(values) > 1 && parameterTypes[name]["type"] != "array" {
			return kinds.Refuse(kinds.Malformed, "the parameter %s is given more than once", name)
		}
	}
	return nil
}

// parameter reads one query parameter. If it is invalid, parameter returns the fallback and records the error in
// the call.
func parameter[T any](c *call, name, expected string, fallback T, parse func(string) (T, bool)) T {
	if !c.URL.Query().Has(name) {
		return fallback
	}
	val, ok := parse(c.text(name))
	if !ok {
		c.inputErr = cmp.Or(c.inputErr, kinds.Refuse(kinds.Malformed, "the parameter %s must be %s", name, expected))
		return fallback
	}
	return val
}

func (c *call) text(name string) string { return c.URL.Query().Get(name) }

// expression reads a parameter that holds expressions. An empty one is refused, since it would select everything.
func (c *call) expression(name string) string {
	return parameter(c, name, "an expression", "", func(text string) (string, bool) { return text, text != "" })
}

func (c *call) flag(name string) bool {
	return parameter(c, name, "true or false", false, func(text string) (bool, bool) {
		return text == "true", text == "true" || text == "false"
	})
}

func (c *call) limit() int {
	return parameter(c, "limit", "from 1 to 500", drift.DefaultLimit, func(text string) (int, bool) {
		limit, err := strconv.Atoi(text)
		return limit, err == nil && 1 <= limit && limit <= backend.MaxPage
	})
}

func (c *call) timestamp(name string) time.Time {
	return parameter(c, name, "a time such as 2026-01-02T15:04:05Z, or a date", time.Time{},
		func(text string) (time.Time, bool) {
			moment, err := time.Parse(time.RFC3339, text)
			if err != nil {
				moment, err = time.Parse(time.DateOnly, text)
			}
			return moment, err == nil
		})
}

func (c *call) control() backend.Control {
	return backend.Control{DryRun: c.flag("dryRun"), Digest: c.text("digest")}
}
