package server

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/drift"
)

// parameter reads one query parameter. A bad one gives the fallback, and is kept in c.invalid.
func parameter[T any](c *call, name, expected string, fallback T, parse func(string) (T, bool)) T {
	if !c.URL.Query().Has(name) {
		return fallback
	}
	value, ok := parse(c.text(name))
	if !ok {
		c.invalid = cmp.Or(c.invalid, kinds.Refuse(kinds.Malformed, "the parameter %s must be %s", name, expected))
		return fallback
	}
	return value
}

func (c *call) text(name string) string { return c.URL.Query().Get(name) }

func (c *call) flag(name string) bool {
	return parameter(c, name, "true or false", false, func(text string) (bool, bool) { return text == "true", text == "true" || text == "false" })
}

func (c *call) limit() int {
	return parameter(c, "limit", "from 1 to 500", drift.DefaultLimit, func(text string) (int, bool) {
		limit, err := strconv.Atoi(text)
		return limit, err == nil && 1 <= limit && limit <= backend.MaxPage
	})
}

func (c *call) moment(name string) time.Time {
	return parameter(c, name, "a time such as 2026-01-02T15:04:05Z, or a date", time.Time{}, func(text string) (time.Time, bool) {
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

// cursor reads the position that an earlier page's link gave.
func cursor[Position any](c *call) Position {
	return parameter(c, "cursor", "as the Link header of the page before gave it", *new(Position), func(text string) (position Position, ok bool) {
		content, err := base64.RawURLEncoding.DecodeString(text)
		return position, err == nil && json.Unmarshal(content, &position, json.RejectUnknownMembers(true)) == nil && !bytes.Contains(content, []byte(`\u0000`))
	})
}

// page asks for one entry more than the limit, and links to the next page if that is there.
func page[Entry, Position any](c *call, list func(after Position, limit int) ([]Entry, error), positionOf func(Entry) Position) ([]Entry, error) {
	after, limit := cursor[Position](c), c.limit()
	if c.invalid != nil {
		return nil, c.invalid
	}
	entries, err := list(after, limit+1)
	if err != nil || len(entries) <= limit {
		return entries, err
	}
	position, err := json.Marshal(positionOf(entries[limit-1]))
	next := c.URL.Query()
	next.Set("cursor", base64.RawURLEncoding.EncodeToString(position))
	c.out.Header().Set("Link", "<"+c.URL.EscapedPath()+"?"+next.Encode()+`>; rel="next"`)
	return entries[:limit], err
}
