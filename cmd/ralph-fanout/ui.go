package main

import (
	"context"
	"fmt"
	"os"

	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/web"
)

type uiCmd struct {
	Port uint16 `placeholder:"N" help:"The port on 127.0.0.1 (default: a free one)."`
	whichRun
}

func (c *uiCmd) Run(ctx context.Context, flags config.Layer) error {
	w, err := openWorkspace(ctx, flags)
	if err != nil {
		return err
	}
	defer w.Close()
	found, err := w.store.Find(w.settings.Branch)
	if err != nil {
		return err
	}
	server, err := web.Listen(web.Options{Repo: w.Repo, Store: w.store, Run: found}, c.Port)
	if err != nil {
		return err
	}
	fmt.Println(server.URL())
	fmt.Fprintf(os.Stderr, "Showing the run on %s. Ctrl+C closes the page and leaves the run alone.\n", text.Name(found.Branch))
	return server.Serve(ctx)
}
