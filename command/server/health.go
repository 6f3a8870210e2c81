package server

import (
	"context"
	"time"

	"terrantula/config/kinds"
	"terrantula/state"
)

type healthBody struct {
	Status string `json:"status"`
}

func health(*call) (healthBody, error) { return healthBody{"ok"}, nil }

func ready(c *call) (healthBody, error) {
	ctx, cancel := context.WithTimeout(c.ctx, 5*time.Second)
	defer cancel()
	err := c.server.Catalog.Store.View(ctx, state.DefaultProject, func(reader state.Reader) error {
		_, err := reader.Project()
		return err
	})
	if err != nil {
		c.server.Logger.Warn("not ready", "error", err)
		return healthBody{}, kinds.Refuse(unavailable, "the catalog cannot be reached")
	}
	return healthBody{"ok"}, nil
}
