package server

import (
	"bytes"
	"encoding/base64"
	"time"

	"github.com/go-json-experiment/json"
)

// A cursor holds the sort key of a page's last entry, under the field names that the response uses. It therefore
// reveals nothing about the store, and servers of different versions can read each other's cursors.
type (
	entityPosition struct {
		Type string `json:"entityType"`
		Name string `json:"name"`
	}
	relationshipPosition struct {
		Type   string `json:"relationshipType"`
		FromID string `json:"fromId"`
		ToID   string `json:"toId"`
	}
	eventPosition struct {
		DetectedAt time.Time `json:"detectedAt"`
		ID         string    `json:"id"`
	}
	firstEventPosition struct {
		DetectedAt time.Time `json:"firstDetectedAt"`
		ID         string    `json:"id"`
	}
	idPosition struct {
		ID string `json:"id"`
	}
	runPosition struct {
		CreatedAt time.Time `json:"createdAt"`
		ID        string    `json:"id"`
	}
	revisionPosition struct {
		Number uint32 `json:"revision"` // 32 bits, so that no cursor overflows a database's integer
	}
)

// cursor reads the position that an earlier page's link gave.
func cursor[Position any](c *call) Position {
	return parameter(c, "cursor", "as the Link header of the page before gave it", *new(Position),
		func(text string) (position Position, ok bool) {
			content, err := base64.RawURLEncoding.DecodeString(text)
			return position, err == nil && json.Unmarshal(content, &position, json.RejectUnknownMembers(true)) == nil &&
				!bytes.Contains(content, []byte(`\u0000`))
		})
}

// page returns one page of a list. It fetches one entry more than the limit to learn whether there is a next page,
// and if so sets the Link header.
func page[Entry, Position any](
	c *call, list func(after Position, limit int) ([]Entry, error), positionOf func(Entry) Position,
) ([]Entry, error) {
	after := cursor[Position](c)
	limit := c.limit()
	if c.inputErr != nil {
		return nil, c.inputErr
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
